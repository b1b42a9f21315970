// A symbol has no mark at its end. Whether the next line continues it is told by the demangler, or by the width at
// which the message was wrapped before.

#include <algorithm>

#include "fields.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/paste/paste.h"

namespace symdoctor::paste {
namespace {

constexpr std::size_t k_longest_symbol = 4096;
constexpr std::size_t k_most_pieces = 40;

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

std::size_t name_end(std::string_view text, std::size_t at, bool is_version) {
  const std::size_t limit = std::min(text.size(), at + k_longest_symbol);
  for (; at < limit; ++at) {
    const char next = at + 1 < text.size() ? text[at + 1] : ' ';
    // A dot or a dash that ends a sentence is no part of a name.
    const bool is_inner = text[at] == '.' ? is_digit(next) || (is_version && next >= 'a' && next <= 'z')
                                          : is_version && contains("-+", text.substr(at, 1)) && !is_space(next);
    if (!is_word(text[at]) && text[at] != '$' && !is_inner) {
      break;
    }
  }
  return at;
}

std::size_t skip_decoration(std::string_view text, std::size_t at) {
  while (at < text.size() && (is_space(text[at]) || contains("'\"`*", text.substr(at, 1)))) {
    ++at;
  }
  return at;
}

// Whether the line of `at` ends there, and is as wide as the one before, on which the message had begun.
bool is_hard_wrap(const Page& page, std::size_t at, std::size_t begin) {
  const std::size_t line = page.line_begin(at);
  if (at != page.line_end(at) || at + 1 >= page.text().size() || begin >= line) {
    return false;
  }
  // A space at the end of a line is lost.
  const std::size_t above = page.width(line - 1);
  return above >= 40 && (page.width(at) == above || page.width(at) == above + 1) && page.width(at + 1) <= above + 1;
}

// What may follow a symbol in the loader's message, or in the quotation of one.
bool may_end_symbol(std::string_view text, std::size_t at) {
  return at >= text.size() || contains("\n\t,'\"`)]", text.substr(at, 1));
}

bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || (name.size() > 3 && name[0] == 'Z' && (is_upper(name[1]) || is_digit(name[1])));
}

bool demangles(const std::string& name) {
  const std::optional<std::string> text = names::demangle(restored(name));
  return text && !contains(*text, "(void, ");
}

// Takes in as many more words as leave a mangled name. A name that is whole as it stands grows only by what looks
// mangled too, since a word such as `bash` is a valid list of parameters.
void grow_mangled(const Page& page, Field& symbol) {
  const std::string_view text = page.text();
  std::optional<bool> is_whole;
  Field longer = symbol;
  for (std::size_t pieces = 0; pieces < k_most_pieces && longer.text.size() < k_longest_symbol; ++pieces) {
    const std::size_t at = longer.span.end;
    if (at >= text.size() || (text[at] != '\n' && text[at] != ' ')) {
      return;
    }
    const std::size_t end = name_end(text, at + 1, false);
    const std::string_view piece = text.substr(at + 1, end - at - 1);
    const bool is_last = may_end_symbol(text, end);
    if (piece.empty() || piece.starts_with("_Z") || text.substr(end).starts_with(':')) {
      return;
    }
    is_whole = is_whole ? *is_whole : demangles(symbol.text);
    if (*is_whole &&
        !(is_last && text[at] == '\n' && (looks_like_code(piece) || (piece.size() <= 2 && page.width(at) >= 60)))) {
      return;
    }
    longer.text.append(piece);
    longer.span.end = end;
    if (demangles(longer.text)) {
      symbol = longer;
      is_whole = true;
    }
  }
}

// As a linker or c++filt prints it: `typeinfo for n::C`, `n::f(char const*, int) const`.
std::optional<Field> demangled_at(const Page& page, std::size_t begin) {
  const std::string_view line = page.text().substr(begin, std::min(page.line_end(begin) - begin, k_longest_symbol));
  std::size_t at = 0;
  for (const std::string_view lead : {"typeinfo for ", "typeinfo name for ", "vtable for ", "VTT for ",
                                      "non-virtual thunk to ", "virtual thunk to ", "operator ", "void ", "bool "}) {
    at = line.starts_with(lead) ? lead.size() : at;
  }
  const std::string_view after = line.substr(name_end(line, at, false));
  const bool is_call = after.starts_with('(') && !after.starts_with("(.") && !after.starts_with("(/");
  if (at == 0 && !after.starts_with("::") && !is_call) {
    return std::nullopt;
  }
  for (int depth = 0; at < line.size(); ++at) {
    const char c = line[at];
    const bool is_qualifier = line.substr(at).starts_with(" const") && at > 0 && line[at - 1] == ')';
    depth += c == '(' || c == '<' || c == '[' ? 1 : c == ')' || c == '>' || c == ']' ? -1 : 0;
    if (contains("'\"`@\t", {&c, 1}) || depth < 0 || (depth == 0 && (c == ',' || (c == ' ' && !is_qualifier)))) {
      break;
    }
  }
  return Field{std::string(trim(line.substr(0, at), " .")), {begin, begin + at}};
}

Field name_at(const Page& page, std::size_t at, std::size_t begin, bool is_version) {
  const std::string_view text = page.text();
  Span span{at, name_end(text, at, is_version)};
  while (span.end > at && span.end - at < k_longest_symbol) {
    const std::size_t line_end = span.end + (is_version && text.substr(span.end).starts_with(".\n") ? 1 : 0);
    const std::size_t next =
        line_end < text.size() && text[line_end] == '\n' ? name_end(text, line_end + 1, is_version) : 0;
    if (next <= line_end + 1) {
      break;
    }
    const std::string so_far = without_spaces(text.substr(at, line_end - at));
    const std::string joined = without_spaces(text.substr(at, next - at));
    const bool goes_on = is_version
                             ? so_far.ends_with('_') || (is_library_name(joined) && !is_library_name(so_far)) ||
                                   (contains("0123456789.", text.substr(line_end + 1, 1)) && may_end_symbol(text, next))
                             : phrase_after(text, next, ", version").has_value();
    if (!goes_on && !(is_hard_wrap(page, line_end, begin) && may_end_symbol(text, next))) {
      break;
    }
    span.end = next;
  }
  return {without_spaces(text.substr(span.begin, span.end - span.begin)), span};
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && name_end(word, 0, true) == word.size();
}

bool looks_like_code(std::string_view word) {
  return word.size() > 1 && (word[0] == '_' || std::any_of(word.begin() + 1, word.end(), [](char c) {
                               return c == '_' || is_digit(c) || is_upper(c);
                             }));
}

std::string restored(const std::string& symbol) {
  if (!is_mangled(symbol) || names::demangle(symbol)) {
    return symbol;
  }
  const std::string led = symbol[0] == 'Z' ? "_" + symbol : symbol;
  const std::string mended = replace_all(led, "St7cxx11", "St7__cxx11");
  for (const std::string& guess : {mended, mended + "_"}) {
    if (names::demangle(guess)) {
      return guess;
    }
  }
  // Cut short as well, but no C name starts like this.
  const std::size_t digit = symbol.find_first_of("123456789");
  return symbol.starts_with("ZN") && digit <= 5 ? led : symbol;
}

std::optional<Field> symbol_after(const Page& page, std::size_t at, std::size_t begin) {
  at = skip_decoration(page.text(), at);
  if (at >= page.text().size() || is_digit(page.text()[at])) {
    return std::nullopt;
  }
  if (std::optional<Field> demangled =
          page.text().substr(at).starts_with("_Z") ? std::nullopt : demangled_at(page, at)) {
    return demangled;
  }
  Field symbol = name_at(page, at, begin, false);
  if (is_mangled(symbol.text) || symbol.text == "_") {
    grow_mangled(page, symbol);
  }
  return symbol.text.empty() ? std::nullopt : std::optional(symbol);
}

std::optional<Field> version_after(const Page& page, std::size_t at, std::size_t begin) {
  at = skip_decoration(page.text(), at);
  const Field version = at < page.text().size() ? name_at(page, at, begin, true) : Field{};
  return version.text.empty() ? std::nullopt : std::optional(version);
}

std::vector<std::string> spellings_of(const std::string& symbol) {
  std::vector<std::string> spellings = {symbol};
  if (!symbol.empty() && !symbol.starts_with("_Z")) {
    append(spellings, {"_" + symbol, "__" + symbol, symbol + "_", "_" + symbol + "_", "__" + symbol + "__"});
  }
  return spellings;
}

}  // namespace symdoctor::paste
