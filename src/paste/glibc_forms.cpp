#include <algorithm>

#include "forms.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "translations.h"

namespace symdoctor::paste {
namespace {

constexpr std::string_view k_cannot_open = "cannot open shared object file";

// `O: undefined symbol: S, version V`, and ldd's `undefined symbol: S (O)`.
std::optional<Reading> undefined_symbol(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  std::optional<Field> object = file_and_colon_before(page, words.begin);
  if (const auto colon = object ? std::nullopt : phrase_before(text, words.begin, ":")) {
    // Any word will do where the loader always puts a file.
    object = path_before(page, *colon);
    const auto follows = [&](std::string_view lead) { return phrase_before(text, object->span.begin, lead); };
    object = object && (follows("lookup error:") || follows("AttributeError:")) ? object : std::nullopt;
  }
  Reading reading = reading_of(MissKind::symbol, {object ? object->span.begin : words.begin, words.end});
  const std::optional<std::size_t> colon = phrase_after(text, words.end, ":");
  const std::optional<Field> symbol = symbol_after(page, colon.value_or(words.end), reading.span.begin);
  if (!symbol) {
    reading.error.miss.object = object ? object->text : "";
    reading.is_loose = true;
    return object ? std::optional(reading) : std::nullopt;
  }
  const bool is_apart = page.line_begin(symbol->span.begin) > colon.value_or(words.end);
  const bool ends_line = symbol->span.end == page.line_end(symbol->span.end - 1);
  const std::optional<std::size_t> comma = phrase_after(text, symbol->span.end, ", version");
  // People write of "an undefined symbol error", and programs test for these words.
  const bool is_code = looks_like_code(symbol->text) || contains(symbol->text, "::");
  const std::string_view opening = words.begin > 0 ? text.substr(words.begin - 1, 1) : " ";
  const bool is_quoted_test = contains("'\"", opening) && phrase_after(text, colon.value_or(words.end), opening);
  if (is_quoted_test || (!colon && (!is_space(text[words.end]) || !is_code)) ||
      (is_apart && !is_code && !ends_line && !comma) || (!object && text.substr(symbol->span.end).starts_with(": "))) {
    return std::nullopt;
  }
  Miss& miss = reading.error.miss;
  miss.symbol = symbol->text;
  miss.object = object ? object->text : "";
  reading.span.end = symbol->span.end;
  const std::optional<std::size_t> at =
      text.substr(symbol->span.end).starts_with('@') ? text.find_first_not_of('@', symbol->span.end) : comma;
  if (const std::optional<Field> version = at ? version_after(page, *at, reading.span.begin) : std::nullopt) {
    miss.version = version->text;
    reading.span.end = version->span.end;
  }
  if (!object) {
    read_object_in_brackets(page, "", reading);
  }
  return reading;
}

// Before glibc 2.29: `O: symbol S, version V not defined in file L with link time reference`.
std::optional<Reading> not_defined_in_file(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::optional<Span> version = last_phrase(text, words.begin, "version", 100);
  std::optional<Span> symbol = version ? last_phrase(text, version->begin, "symbol", 4096) : std::nullopt;
  const auto is_inside_name = [&](Span word) {
    return is_word(text[word.end]) || (word.begin > 0 && is_word(text[word.begin - 1]));
  };
  while (symbol && is_inside_name(*symbol)) {
    symbol = last_phrase(text, symbol->begin, "symbol", 4096 - std::min<std::size_t>(4096, words.end - symbol->begin));
  }
  if (!symbol) {
    return std::nullopt;
  }
  const auto between = [&](std::size_t begin, std::size_t end) {
    return std::string(trim(without_spaces(text.substr(begin, end - begin)), ",:'\"`"));
  };
  Reading reading = reading_of(MissKind::symbol, {symbol->begin, words.end});
  Miss& miss = reading.error.miss;
  miss.symbol = between(symbol->end, version->begin);
  miss.version = between(version->end, words.begin);
  if (!is_name(miss.symbol) || !is_name(miss.version)) {
    return std::nullopt;
  }
  if (const std::optional<Field> object = file_and_colon_before(page, symbol->begin)) {
    miss.object = object->text;
    reading.span.begin = object->span.begin;
  }
  const std::optional<std::size_t> file = phrase_after(text, words.end, "in file");
  if (const std::optional<Span> close = file ? next_phrase(text, *file, "with link time", 200) : std::nullopt) {
    miss.library = between(*file, close->begin);
    reading.span.end = phrase_after(text, close->end, "reference").value_or(close->end);
  } else if (const std::optional<Field> library = file ? path_after(page, *file, "") : std::nullopt) {
    miss.library = library->text;
    reading.span.end = library->span.end;
  }
  return reading;
}

// GLIBCXX_3.4.29, as against the "3.11" of a sentence about some other version.
bool is_numbered_version(std::string_view name) {
  const std::size_t bar = name.rfind('_');
  return bar != std::string_view::npos && bar > 1 && bar + 1 < name.size() && is_digit(name[bar + 1]) &&
         contains(name.substr(bar), ".") && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") > bar;
}

// ``L: version `V' not found (required by O)``
std::optional<Reading> version_not_found(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::optional<Span> word = last_phrase(text, words.begin, "version", 80);
  const std::string_view quoted = word ? trim(text.substr(word->end, words.begin - word->end), " \n:'\"`") : "";
  Reading reading = reading_of(MissKind::version, {word ? word->begin : words.begin, words.end});
  Miss& miss = reading.error.miss;
  miss.version = replace_all(quoted, "\n", "");
  if (!is_name(miss.version)) {
    const std::optional<Field> bare = path_before(page, words.begin);
    if (!bare || !is_numbered_version(bare->text)) {
      return std::nullopt;
    }
    miss.version = bare->text;
    reading.span.begin = bare->span.begin;
  }
  if (const std::optional<std::size_t> weak = phrase_before(text, reading.span.begin, ": weak")) {
    reading.error.severity = MessageSeverity::warning;
    miss.reason = "weak version not found";
    reading.span.begin = *weak + 1;
  }
  if (const std::optional<Field> library = file_and_colon_before(page, reading.span.begin);
      library && is_loadable_name(library->text)) {
    miss.library = library->text;
    reading.span.begin = library->span.begin;
  }
  read_object_in_brackets(page, "required by", reading);
  const bool is_sure = !miss.library.empty() || !miss.object.empty() || is_numbered_version(miss.version);
  return is_sure ? std::optional(reading) : std::nullopt;
}

// The reading of `L: WORDS`.
std::optional<Reading> about_file(const Page& page, Span words, MissKind kind, std::string_view reason) {
  std::optional<Field> file = file_and_colon_before(page, words.begin);
  if (!file) {  // The colon may be lost, but then the name has to be unmistakable.
    file = path_before(page, words.begin);
    file = file && is_loadable_name(file->text) && page.line_end(file->span.end) > words.begin ? file : std::nullopt;
  }
  if (!file) {
    return std::nullopt;
  }
  Reading reading = reading_of(kind, {file->span.begin, words.end});
  reading.error.miss.library = file->text;
  reading.error.miss.reason = reason;
  return reading;
}

// `L: cannot open shared object file: No such file or directory`, or a translation.
std::optional<Reading> cannot_open(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  std::optional<Reading> reading = about_file(page, words, MissKind::library, "");
  if (const auto colon = reading ? std::nullopt : phrase_before(text, words.begin, ":")) {
    // dlopen takes any name.
    const std::optional<Field> name = path_before(page, *colon);
    if (name && phrase_before(text, name->span.begin, ":") && !contains(lower(name->text), "error")) {
      reading = reading_of(MissKind::library, {name->span.begin, words.end});
      reading->error.miss.library = name->text;
    }
  }
  if (const auto colon = reading ? phrase_after(text, words.end, ":") : std::nullopt) {
    const Field reason = errno_text_after(page, *colon);
    reading->error.miss.reason = reason.text;
    reading->span.end = reason.span.end;
  }
  return reading;
}

// The same, cut short or retyped: `libx.so.1: cannot open sh`.
std::optional<Reading> cannot_open_cut(const Page& page, Span words, const Form& /*form*/) {
  if (phrase_after(page.text(), words.begin, k_cannot_open)) {
    return std::nullopt;
  }
  std::optional<Reading> reading = about_file(page, words, MissKind::library, "");
  return reading && is_loadable_name(reading->error.miss.library) ? reading : std::nullopt;
}

std::optional<Reading> refused(const Page& page, Span words, const Form& form, MissKind kind) {
  const std::string_view text = page.text();
  const std::string_view reason = form.reason.empty() ? form.words : form.reason;
  std::optional<Reading> reading = about_file(page, words, kind, reason);
  if (!reading) {
    // A title may leave out the file. In quotes or brackets the words are a program's source, or an inner reason.
    const std::size_t before = skip_spaces_back(text, words.begin);
    if ((before > 0 && contains("'\"(", text.substr(before - 1, 1))) ||
        !(contains(reason, "ELF") || contains(reason, "TLS") || contains(reason, "shared object"))) {
      return std::nullopt;
    }
    reading = reading_of(kind, words);
    reading->error.miss.reason = reason;
    reading->is_loose = true;
  }
  if (const std::optional<std::size_t> colon = phrase_after(text, words.end, ":")) {
    const Field tail = errno_text_after(page, *colon);
    reading->error.miss.reason += tail.text.empty() ? "" : ": " + tail.text;
    reading->span.end = tail.span.end;
  }
  return reading;
}

std::optional<Reading> bad_file(const Page& page, Span words, const Form& form) {
  return refused(page, words, form, MissKind::bad_file);
}

std::optional<Reading> refusal(const Page& page, Span words, const Form& form) {
  return refused(page, words, form, MissKind::other);
}

// `L: no version information available (required by O)`
std::optional<Reading> unversioned(const Page& page, Span words, const Form& form) {
  std::optional<Reading> reading = about_file(page, words, MissKind::other, form.words);
  if (reading) {
    reading->error.severity = MessageSeverity::warning;
    read_object_in_brackets(page, "required by", *reading);
  }
  return reading;
}

// `ERROR: ld.so: object 'L' from LD_PRELOAD cannot be preloaded (REASON): ignored.`
std::optional<Reading> not_preloaded(const Page& page, Span words, const Form& form) {
  const std::string_view text = page.text();
  const std::optional<Span> from = last_phrase(text, words.begin, "from", 30);
  const std::optional<Field> library = from ? path_before(page, from->begin) : std::nullopt;
  if (!library) {
    return std::nullopt;
  }
  Reading reading = reading_of(MissKind::other, {library->span.begin, words.end});
  reading.error.kind = MessageKind::preload;
  reading.error.severity = MessageSeverity::warning;
  reading.error.miss.library = library->text;
  reading.error.miss.reason = form.words;
  const std::optional<std::size_t> open = phrase_after(text, words.end, "(");
  if (const std::optional<Span> close = open ? next_phrase(text, *open, ")", 100) : std::nullopt) {
    reading.error.miss.reason += " (" + replace_all(text.substr(*open, close->end - *open), "\n", " ");
    reading.span.end = close->end;
  }
  return reading;
}

// ldd's `L => not found`, and with -v, `L (V) => not found`
std::optional<Reading> listed_as_missing(const Page& page, Span words, const Form& /*form*/) {
  const std::optional<std::size_t> close = phrase_before(page.text(), words.begin, ")");
  const std::optional<Field> version = close ? path_before(page, *close) : std::nullopt;
  const std::optional<std::size_t> open = version ? phrase_before(page.text(), version->span.begin, "(") : std::nullopt;
  const std::optional<Field> library = path_before(page, open.value_or(words.begin));
  if (!library || !is_loadable_name(library->text)) {
    return std::nullopt;
  }
  Reading reading = reading_of(open ? MissKind::version : MissKind::library, {library->span.begin, words.end});
  reading.error.miss.library = library->text;
  reading.error.miss.version = open ? version->text : "";
  return reading;
}

}  // namespace

std::vector<Form> glibc_forms() {
  std::vector<Form> forms = {
      {"undefined symbol", undefined_symbol}, {"not defined", not_defined_in_file},
      {"not found", version_not_found},       {"=> not found", listed_as_missing},
      {"cannot open", cannot_open_cut},       {"no version information available", unversioned},
      {"cannot be preloaded", not_preloaded}, {k_cannot_open, cannot_open},
  };
  for (const std::string_view words : {"invalid ELF header",
                                       "file too short",
                                       "wrong ELF class",
                                       "ELF file OS ABI invalid",
                                       "ELF file ABI version invalid",
                                       "ELF file data encoding not little-endian",
                                       "ELF file data encoding not big-endian",
                                       "ELF file's phentsize not the expected size",
                                       "ELF file version ident does not match current one",
                                       "ELF file version does not match current one",
                                       "nonzero padding in e_ident",
                                       "only ET_DYN and ET_EXEC can be loaded",
                                       "object file has no dynamic section",
                                       "object file has no loadable segments",
                                       "cannot read file data",
                                       "cannot dynamically load executable",
                                       "cannot dynamically load position-independent executable",
                                       "ELF load command alignment not page-aligned",
                                       "ELF load command address/offset not properly aligned",
                                       "ELF load command address/offset not page-aligned",
                                       "ELF load command past end of file"}) {
    forms.push_back({words, bad_file});
  }
  for (const std::string_view words :
       {"cannot allocate memory in static TLS block", "cannot load any more object with static TLS",
        "cannot enable executable stack as shared object requires", "failed to map segment from shared object",
        "cannot map zero-fill pages", "cannot change memory protections", "cannot restore segment prot after reloc",
        "cannot apply additional memory protection after relocation", "shared object cannot be dlopen()ed",
        "CPU ISA level is lower than required", "DT_RELR without GLIBC_ABI_DT_RELR dependency",
        "unsupported version 0 of Verneed record", "unsupported version 0 of Verdef record", "unexpected reloc type",
        "unexpected PLT reloc type"}) {
    forms.push_back({words, refusal});
  }
  const std::vector<Form> in_english = forms;
  for (const Translation& translation : translations()) {
    const auto is_it = [&](const Form& form) {
      return form.words == translation.english.substr(0, translation.english.find(':'));
    };
    if (const Form* form = first_where(in_english, is_it)) {
      forms.push_back({translation.words, form->read, translation.english});
    }
  }
  return forms;
}

}  // namespace symdoctor::paste
