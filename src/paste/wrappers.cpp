// What stands around the loader's message: the words that several forms share, and those of whoever passed it on.

#include <algorithm>
#include <utility>

#include "folders.h"
#include "forms.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "translations.h"

namespace symdoctor::paste {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

// The text before a message. R and Julia put the first half of theirs on the line above.
std::string lead_of(const Page& page, std::size_t at, std::size_t from) {
  std::string lead = page.lead(at, from);
  const std::size_t line = page.line_begin(at);
  const std::string_view own = trim(page.text().substr(line, at - line));
  if (line > from && (own == "Message:" || (own.empty() && page.text()[line - 2] == ':'))) {
    lead = page.lead(line - 1, from) + " " + lead;
  }
  return lead;
}

// `P: symbol lookup error: …`, and `P: L: version …`, where nothing stands between the program and the message.
std::string program_in(std::string_view lead, const Miss& miss) {
  std::size_t end = std::string_view::npos;
  for (const std::string_view words :
       {"error while loading shared libraries", "symbol lookup error", "relocation error"}) {
    end = std::min(end, lead.rfind(words));
  }
  const bool is_announced = end != std::string_view::npos;
  lead = trim(lead.substr(0, end));
  if (!lead.ends_with(':') || (!is_announced && miss.kind != MissKind::version)) {
    return {};
  }
  lead.remove_suffix(1);
  const std::string_view word = lead.substr(path_begin(lead, lead.find_last_of(" :'\"`([") + 1, lead.size()));
  const bool is_program = is_announced || word == miss.object || (contains(word, "/") && !is_loadable_name(word));
  return is_program ? std::string(word) : "";
}

bool is_linker(std::string_view lead) {
  return any_of(fields(lead, " "), [](std::string_view word) {
    const std::string_view name = base_name(word);
    return name == "ld:" || name == "mold:" || name.ends_with("lld:") || name.ends_with("-ld:") || name == "ld.gold:";
  });
}

// glog's level is one letter: `W tensorflow/…`, or `W0501 12:00:00`.
bool sounds_like_warning(std::string_view lead) {
  const std::vector<std::string_view> words = fields(lead);
  return contains(lower(lead), "warn") || any_of(words, [](std::string_view word) {
           return (word[0] == 'W' || word[0] == 'I') &&
                  (word.size() == 1 ? word == "W" : to_number(word.substr(1)).has_value());
         });
}

}  // namespace

Reading reading_of(MissKind kind, Span span) {
  return {.error = {.miss = {.kind = kind}}, .span = span};
}

Field errno_text_after(const Page& page, std::size_t at) {
  const std::string_view text = page.text();
  for (const std::string_view known :
       {"No such file or directory", "Permission denied", "Operation not permitted", "Too many open files",
        "Too many levels of symbolic links", "Exec format error", "Invalid argument", "Cannot allocate memory",
        "Is a directory", "Not a directory", "Input/output error", "ELFCLASS32", "ELFCLASS64"}) {
    if (const std::optional<std::size_t> end = phrase_after(text, at, known)) {
      return {std::string(known), {at, *end}};
    }
  }
  for (const Translation& translation : translations()) {
    if (const std::optional<std::size_t> end = phrase_after(text, at, translation.words)) {
      return {std::string(translation.english), {at, *end}};
    }
  }
  if (at >= text.size()) {
    return {"", {at, at}};
  }
  std::string_view rest = text.substr(at, std::min<std::size_t>(page.line_end(at) - at, 100));
  rest = rest.substr(0, rest.find_first_of("\"();,.:"));
  const std::string_view words = trim(rest, " '`");
  const bool is_cut = std::string_view("No such file or directory").starts_with(words);
  return {is_cut ? "" : std::string(words), {at, at + rest.size()}};
}

void read_object_in_brackets(const Page& page, std::string_view words, Reading& reading) {
  const std::string_view text = page.text();
  const std::optional<std::size_t> open = phrase_after(text, reading.span.end, "(");
  const auto at = open || !words.empty() ? phrase_after(text, open.value_or(reading.span.end), words) : std::nullopt;
  const std::optional<Field> object = at ? path_after(page, *at, open ? ")" : "") : std::nullopt;
  if (object && (!words.empty() || is_loadable_name(object->text) || contains(object->text, "/"))) {
    reading.error.miss.object = object->text;
    reading.span.end = phrase_after(text, object->span.end, ")").value_or(object->span.end);
  }
}

bool read_wrapper(const Page& page, std::size_t from, Reading& reading) {
  PastedError& error = reading.error;
  Miss& miss = error.miss;
  const std::string lead = lead_of(page, reading.span.begin, from);
  // PHP tries the name as given, and then with `.so` added.
  if (miss.kind == MissKind::library && (miss.library.ends_with(".so.so") || !is_loadable_name(miss.library)) &&
      contains(page.lead(reading.span.begin), "(tried: ")) {
    return false;
  }
  if (error.severity == MessageSeverity::fatal &&
      sounds_like_warning(std::string(page.prefix(reading.span.begin)) + lead)) {
    error.severity = MessageSeverity::survived;
  }
  if (error.program.empty()) {
    error.program = program_in(lead, miss);
  }
  if (error.kind != MessageKind::load) {
    return true;
  }
  if (miss.kind == MissKind::symbol && is_linker(lead)) {
    error.kind = MessageKind::link;
  } else if (miss.kind == MissKind::symbol &&
             has_any(lead, {"AttributeError", "dlsym", "looking up function", "not found in library"})) {
    error.kind = MessageKind::lookup;
    miss.library = std::exchange(miss.object, "");
    return true;
  }

  const bool names_object = miss.kind == MissKind::symbol || miss.kind == MissKind::version;
  error.entry = last_library_in(lead, names_object ? miss.object : miss.library);
  const std::optional<std::size_t> dash = page.text().substr(reading.span.end).starts_with(" - ")  // Ruby
                                              ? std::optional(reading.span.end + 3)
                                              : std::nullopt;
  if (const std::optional<Field> entry = dash ? path_after(page, *dash, "") : std::nullopt;
      entry && is_loadable_name(entry->text)) {
    error.entry = entry->text;
  }
  if (miss.object.empty() && miss.kind == MissKind::library) {
    miss.object = !error.entry.empty() && error.entry != miss.library ? error.entry : error.program;
  }
  return true;
}

std::string message_at(const Page& page, Span span, std::size_t from) {
  constexpr std::size_t k_most_after = 300;
  const std::size_t end = std::max(span.end, std::min(page.line_end(span.end - 1), span.end + k_most_after));
  const std::string whole = lead_of(page, span.begin, from).append(page.text().substr(span.begin, end - span.begin));
  const std::vector<std::string_view> words = fields(whole);
  return join({words.begin(), words.end()}, " ");
}

}  // namespace symdoctor::paste
