#include "forms.h"
#include "symdoctor/base/text.h"

namespace symdoctor::paste {
namespace {

// The reading of `WORDS PATH:`, and where the text goes on.
std::optional<Reading> about_path(const Page& page, Span words, MissKind kind) {
  const std::optional<Field> path = path_after(page, words.end, ":");
  if (!path || !(is_loadable_name(path->text) || contains(path->text, "/"))) {
    return std::nullopt;
  }
  Reading reading =
      reading_of(kind, {words.begin, phrase_after(page.text(), path->span.end, ":").value_or(path->span.end)});
  reading.error.is_musl = true;
  (kind == MissKind::library ? reading.error.miss.library : reading.error.miss.object) = path->text;
  return reading;
}

// `Error loading shared library L: No such file or directory (needed by O)`
std::optional<Reading> missing_library(const Page& page, Span words, const Form& /*form*/) {
  std::optional<Reading> reading = about_path(page, words, MissKind::library);
  if (reading) {
    const Field reason = errno_text_after(page, reading->span.end);
    reading->error.miss.reason = reason.text;
    reading->error.miss.kind = reason.text == "Exec format error" ? MissKind::bad_file : MissKind::library;
    reading->span.end = reason.span.end;
    read_object_in_brackets(page, "needed by", *reading);
  }
  return reading;
}

// `Error relocating O: S: symbol not found`, and `Error relocating O: REASON`
std::optional<Reading> not_relocated(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  std::optional<Reading> reading = about_path(page, words, MissKind::symbol);
  if (!reading || reading->span.end >= text.size()) {
    return std::nullopt;
  }
  Miss& miss = reading->error.miss;
  const std::size_t at = reading->span.end;
  const std::size_t colon = at + std::min(text.substr(at, 4096).find(':'), text.substr(at, 4096).size());
  const std::string name = colon - at < 4096 ? replace_all(trim(text.substr(at, colon - at)), "\n", "") : "";
  if (const auto end = is_name(name) ? phrase_after(text, colon, ": symbol not found") : std::nullopt) {
    miss.symbol = name;
    reading->span.end = *end;
    return reading;
  }
  const std::size_t begin = skip_spaces(text, at);
  reading->span.end = begin < text.size() ? std::min(page.line_end(begin), begin + 400) : at;
  const std::string_view rest = begin < text.size() ? text.substr(begin, reading->span.end - begin) : "";
  if (const std::string_view first = rest.substr(0, rest.find(':')); is_name(first) && !contains(rest, "TLS")) {
    miss.symbol = first;  // The line is cut short.
    return reading;
  }
  miss.kind = MissKind::other;
  miss.reason = rest;
  return reading;
}

// dlsym's `Symbol not found: S`. macOS has the same words, with a name that has one more underscore.
std::optional<Reading> not_looked_up(const Page& page, Span words, const Form& /*form*/) {
  const std::string_view text = page.text();
  const std::optional<Field> symbol = symbol_after(page, words.end, words.begin);
  if (!symbol || text[words.begin] != 'S') {
    return std::nullopt;
  }
  Reading reading = reading_of(MissKind::symbol, {words.begin, symbol->span.end});
  const std::string lead = page.lead(words.begin);
  if (contains(lead, "dlopen(") || contains(lead, "dyld") ||
      next_phrase(text, reading.span.end, "Referenced from", 20)) {
    reading.error.kind = MessageKind::other_system;
    reading.error.miss = {.reason = "macOS"};
  } else {
    reading.error.kind = MessageKind::lookup;
    reading.error.is_musl = true;
    reading.error.miss.symbol = symbol->text;
  }
  return reading;
}

// `ld-musl-x86_64.so.1: P: Not a valid dynamic program`
std::optional<Reading> not_dynamic(const Page& page, Span words, const Form& form) {
  const std::optional<Field> file = file_and_colon_before(page, words.begin);
  if (!file) {
    return std::nullopt;
  }
  Reading reading = reading_of(MissKind::bad_file, {file->span.begin, words.end});
  reading.error.is_musl = true;
  reading.error.miss.library = file->text;
  reading.error.miss.reason = form.words;
  return reading;
}

}  // namespace

std::vector<Form> musl_forms() {
  return {{"Error loading shared library", missing_library},
          {"Error relocating", not_relocated},
          {"Symbol not found:", not_looked_up},
          {"Not a valid dynamic program", not_dynamic}};
}

}  // namespace symdoctor::paste
