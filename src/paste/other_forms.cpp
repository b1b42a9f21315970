#include <algorithm>

#include "forms.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

// ``ld: O: undefined reference to `S@V'``
std::optional<Reading> undefined_reference(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::size_t open = skip_spaces(text, phrase_after(text, words.end, "symbol").value_or(words.end));
  if (open >= text.size()) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(open + 1, 4096);
  const std::size_t close =
      contains("`'\"", text.substr(open, 1)) ? rest.find_first_of("'`\"\n") : std::string_view::npos;
  const std::optional<Field> bare =
      close == std::string_view::npos ? symbol_after(page, open, words.begin) : std::nullopt;
  if (close == 0 || (close == std::string_view::npos && !(bare && looks_like_code(bare->text)))) {
    return std::nullopt;
  }
  const std::string_view name = bare ? bare->text : rest.substr(0, close);
  Reading reading = reading_of(MissKind::symbol, {words.begin, bare ? bare->span.end : open + close + 1});
  reading.error.kind = MessageKind::link;
  reading.error.miss.symbol = name.substr(0, name.find('@'));
  reading.error.miss.version = contains(name, "@") ? name.substr(name.rfind('@') + 1) : "";
  if (const std::optional<Field> object = file_and_colon_before(page, words.begin)) {
    reading.error.miss.object = object->text;
    reading.span.begin = object->span.begin;
  }
  return reading;
}

// `ld: warning: L, needed by O, not found (try using -rpath or -rpath-link)`
std::optional<Reading> not_linked(const Page& page, Span words, const Form& /*form*/) {
  const std::optional<Field> library = path_before(page, words.begin);
  const std::optional<Field> object = path_after(page, words.end, ",");
  const auto end = object ? phrase_after(page.text(), object->span.end, ", not found") : std::nullopt;
  if (!library || !end || !is_loadable_name(library->text)) {
    return std::nullopt;
  }
  Reading reading = reading_of(MissKind::library, {library->span.begin, *end});
  reading.error.kind = MessageKind::link;
  reading.error.miss.library = library->text;
  reading.error.miss.object = object->text;
  return reading;
}

// `bash: P: cannot execute: required file not found`, `sh: 1: P: not found`, `exec P: exec format error`
std::optional<Reading> not_executed(const Page& page, Span words, const Form& form) {
  const std::optional<Field> file = file_and_colon_before(page, words.begin + (form.words[0] == ':' ? 1 : 0));
  if (!file || !contains(file->text, "/")) {
    return std::nullopt;
  }
  // The plainer words are also those of any program that misses any file.
  const bool is_plain = form.words[0] == ':';
  if (is_plain) {
    const std::string lead = page.lead(file->span.begin);
    std::string_view speaker = trim(lead, " :0123456789");
    speaker = speaker.ends_with("line") ? trim(speaker.substr(0, speaker.size() - 4), " :") : speaker;
    if (!speaker.ends_with("sh") && !speaker.ends_with("exec")) {
      return std::nullopt;
    }
  }
  Reading reading = reading_of(MissKind::other, {file->span.begin, words.end});
  reading.error.kind = MessageKind::exec;
  reading.error.program = reading.error.miss.object = file->text;
  reading.error.miss.reason = form.reason;
  reading.is_loose = is_plain;
  return reading;
}

std::optional<Reading> other_system(const Page& /*page*/, Span words, const Form& form) {
  Reading reading = reading_of(MissKind::other, words);
  reading.error.kind = MessageKind::other_system;
  reading.error.miss.reason = form.reason;
  return reading;
}

// A program's own words for a library that did not load. A bare name was searched for; a path may fail for any reason.
Reading hearsay(std::string_view name, Span span) {
  const bool is_path = contains(name, "/");
  Reading reading = reading_of(is_path ? MissKind::other : MissKind::library, span);
  (is_path ? reading.error.miss.object : reading.error.miss.library) = name;
  reading.error.kind = MessageKind::hearsay;
  reading.is_loose = true;
  return reading;
}

// `Could not load this library: O`, `Unable to load any of {L, ...}`
std::optional<Reading> said_not_to_load(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::string_view rest =
      text.substr(words.end, std::min<std::size_t>(page.line_end(words.end) - words.end, 400));
  std::size_t count = 0;
  for (std::string_view word : fields(rest, " :'\"`{}[](),=")) {
    word = word.substr(0, word.find_last_not_of(".!?") + 1);
    if (is_loadable_name(word)) {
      return hearsay(word, {words.begin, static_cast<std::size_t>(word.data() - text.data()) + word.size()});
    }
    if (++count > 5) {
      break;
    }
  }
  return std::nullopt;
}

// `L not found`, `libx.so.*[0-9] not found in the system path`, `L is missing`
std::optional<Reading> said_to_be_missing(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  std::size_t end = words.begin;
  for (const std::string_view filler : {"is", "was", ":", ".*[0-9]"}) {
    const std::optional<std::size_t> begin = phrase_before(text, end, filler);
    end = begin && (!is_letter(filler[0]) || (*begin > 0 && is_space(text[*begin - 1]))) ? *begin : end;
  }
  const std::optional<Field> name = path_before(page, end);
  if (!name || !is_loadable_name(name->text) || page.line_end(name->span.end) < words.begin) {
    return std::nullopt;
  }
  Reading reading = hearsay(base_name(name->text), {name->span.begin, words.end});
  reading.error.miss.library = name->text;
  return reading;
}

// The start of the loader's message, where the rest is cut off.
std::optional<Reading> start_only(const Page& page, Span words, const Form& /*form*/) {
  const std::optional<Field> name =
      path_after(page, phrase_after(page.text(), words.end, ":").value_or(words.end), ":");
  if (!name || !is_loadable_name(name->text)) {
    return std::nullopt;
  }
  return hearsay(name->text, name->span);
}

// Java's `no NAME in java.library.path`
std::optional<Reading> not_on_java_path(const Page& page, Span words, const Form& /*form*/) {
  const std::optional<Field> name = path_before(page, words.begin);
  const std::optional<std::size_t> begin = name ? phrase_before(page.text(), name->span.begin, "no") : std::nullopt;
  if (!begin) {
    return std::nullopt;
  }
  Reading reading = hearsay("lib" + name->text + ".so", {*begin, words.end});
  reading.error.miss.reason = "not in java.library.path";
  return reading;
}

// `L: TEXT: TEXT` in words that are not known here: another language, or another release of glibc.
std::optional<Reading> unknown_words(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::size_t colon = text.substr(0, words.end + 20).find_first_not_of("0123456789.", words.end - 1);
  if (colon == std::string_view::npos || !text.substr(colon).starts_with(": ")) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(colon + 2, std::min<std::size_t>(page.line_end(colon) - colon - 2, 200));
  const std::string_view first = rest.substr(0, rest.find(": "));
  const std::optional<Field> file =
      contains(first, ".so") || contains(first, "/") ? std::nullopt : path_before(page, colon);
  if (!file || !is_loadable_name(file->text) || first.starts_with("undefined symbol")) {
    return std::nullopt;
  }
  const auto follows = [&](std::string_view lead) { return phrase_before(text, file->span.begin, lead).has_value(); };
  const bool is_translated = any_of(first, [](char c) { return static_cast<unsigned char>(c) > '~'; });
  const bool has_errno = first.size() < rest.size();
  if (!follows("ImportError:") && !follows("OSError:") && !follows("LinkError:") && !follows("shared libraries:") &&
      !(is_translated && has_errno)) {
    return std::nullopt;
  }
  const bool is_missing = has_errno || first.starts_with("No such file");
  Reading reading =
      reading_of(is_missing ? MissKind::library : MissKind::other, {file->span.begin, colon + 2 + rest.size()});
  reading.error.miss.library = file->text;
  reading.error.miss.reason = has_errno ? rest.substr(first.size() + 2) : rest;
  reading.is_loose = true;
  return reading;
}

}  // namespace

std::vector<Form> other_forms() {
  return {
      {"undefined reference to", undefined_reference},
      {", needed by", not_linked},
      {"cannot execute: required file not found", not_executed, "required file not found"},
      {"cannot execute binary file", not_executed, "Exec format error"},
      {": exec format error", not_executed, "Exec format error"},
      {": not found", not_executed, "not found"},
      {": no such file or directory", not_executed, "not found"},
      {"DLL load failed", other_system, "Windows"},
      {"is not a valid Win32 application", other_system, "Windows"},
      {"The specified module could not be found", other_system, "Windows"},
      {"The specified procedure could not be found", other_system, "Windows"},
      {"Library not loaded:", other_system, "macOS"},
      {"symbol not found in flat namespace", other_system, "macOS"},
      {"Undefined symbols for architecture", other_system, "macOS"},
      {"mach-o file, but is an incompatible architecture", other_system, "macOS"},
      {"dlopen failed: cannot locate symbol", other_system, "Android"},
      {"dlopen failed: library \"", other_system, "Android"},
      {"could not load", said_not_to_load},
      {"couldn't load", said_not_to_load},
      {"cannot load", said_not_to_load},
      {"can't load", said_not_to_load},
      {"unable to load", said_not_to_load},
      {"failed to load", said_not_to_load},
      {"failed to dlopen", said_not_to_load},
      {"could not find", said_not_to_load},
      {"cannot find", said_not_to_load},
      {"not found", said_to_be_missing},
      {"is missing", said_to_be_missing},
      {"error while loading shared libraries", start_only},
      {"in java.library.path", not_on_java_path},
      {".so:", unknown_words},
      {".so.", unknown_words},
  };
}

}  // namespace symdoctor::paste
