#include "clean.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "folders.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/utf8.h"

namespace symdoctor::paste {
namespace {

using namespace std::string_view_literals;

// What to write for the first `length` bytes of a text. A length of 0 leaves the first byte as it is.
struct Swap {
  std::size_t length = 0;
  std::string text;
};

// Offers `swap` the text from each place where one of the `starters` stands.
template <typename Swapper>
void rewrite(std::string& line, std::string_view starters, Swapper swap) {
  if (!any_of(starters, [&](char c) { return line.find(c) != std::string_view::npos; })) {
    return;
  }
  std::string result;
  result.reserve(line.size());
  for (std::string_view rest = line; !rest.empty();) {
    const std::size_t plain = std::min(rest.find_first_of(starters), rest.size());
    result.append(rest.substr(0, plain));
    rest.remove_prefix(plain);
    if (!rest.empty()) {
      const Swap found = swap(rest);
      result.append(found.length > 0 ? std::string_view(found.text) : rest.substr(0, 1));
      rest.remove_prefix(std::max<std::size_t>(found.length, 1));
    }
  }
  line = std::move(result);
}

std::optional<unsigned> number_in(std::string_view digits, int base) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

std::optional<unsigned> hex_at(std::string_view text, std::size_t at, std::size_t digits) {
  return at + digits <= text.size() ? number_in(text.substr(at, digits), 16) : std::nullopt;
}

// A run of backslashes counts as one, because a message is often escaped twice.
Swap backslash_escape(std::string_view text) {
  const std::size_t at = text.find_first_not_of('\\');
  if (at == std::string_view::npos) {
    return {text.size(), ""};
  }
  const char letter = text[at];
  if (const auto code = letter == 'u' ? hex_at(text, at + 1, 4) : std::nullopt) {
    return {at + 5, utf8_of(*code)};
  }
  if (const auto byte = letter == 'x' ? hex_at(text, at + 1, 2) : std::nullopt) {
    return {at + 3, {static_cast<char>(*byte)}};
  }
  for (const std::string_view escape : {"033["sv, "e["sv}) {
    if (text.substr(at).starts_with(escape)) {
      return {at + escape.size(), "\033["};
    }
  }
  if (contains("nrt", text.substr(at, 1))) {
    return {at + 1, letter == 't' ? "\t" : "\n"};
  }
  return {at, is_letter(letter) || is_digit(letter) ? "\\" : ""};
}

void decode_url(std::string& line) {
  if (line.find('%') == std::string_view::npos ||
      !(contains(line, "%20") || contains(line, "%3A") || contains(line, "%3a"))) {
    return;
  }
  if (contains(line, "%3A+")) {
    std::replace(line.begin(), line.end(), '+', ' ');
  }
  rewrite(line, "%", [](std::string_view text) {
    const std::optional<unsigned> byte = hex_at(text, 1, 2);
    return byte ? Swap{3, {static_cast<char>(*byte)}} : Swap{};
  });
}

// Only HTML's own tags go: `<module>` and `<path>` are part of the text.
Swap html_tag(std::string_view text) {
  static constexpr std::array k_inline = {"a"sv, "b"sv,   "code"sv, "em"sv,     "font"sv, "i"sv,  "mark"sv,
                                          "u"sv, "pre"sv, "span"sv, "strong"sv, "tt"sv,   "wbr"sv};
  static constexpr std::array k_blocks = {"blockquote"sv, "br"sv, "div"sv, "li"sv, "p"sv, "td"sv, "tr"sv};
  const std::size_t start = text.starts_with("</") ? 2 : 1;
  const std::string_view near = text.substr(start, 12);
  const std::string_view name = near.substr(0, near.find_first_of(" />"));
  if (!is_in(k_inline, name) && !is_in(k_blocks, name)) {
    return {};
  }
  const std::size_t end = text.substr(0, 400).find('>');
  return end == std::string_view::npos ? Swap{} : Swap{end + 1, is_in(k_blocks, name) ? "\n" : ""};
}

Swap html_entity(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 10> k_named = {{{"amp", "&"},
                                                                                             {"lt", "<"},
                                                                                             {"gt", ">"},
                                                                                             {"quot", "\""},
                                                                                             {"apos", "'"},
                                                                                             {"nbsp", " "},
                                                                                             {"lsquo", "'"},
                                                                                             {"rsquo", "'"},
                                                                                             {"ldquo", "\""},
                                                                                             {"rdquo", "\""}}};
  const std::size_t end = text.substr(0, 10).find(';');
  if (end == std::string_view::npos) {
    return {};
  }
  const std::string_view name = text.substr(1, end - 1);
  if (name.starts_with('#')) {
    const auto code = name.starts_with("#x") ? number_in(name.substr(2), 16) : number_in(name.substr(1), 10);
    return code ? Swap{end + 1, utf8_of(*code)} : Swap{};
  }
  const auto* named = first_where(k_named, [&](const auto& pair) { return pair.first == name; });
  return named != nullptr ? Swap{end + 1, std::string(named->second)} : Swap{};
}

std::optional<std::string> ascii_for(unsigned code) {
  if (code >= 0xff01 && code <= 0xff5e) {  // The full-width forms.
    return std::string{static_cast<char>(code - 0xfee0)};
  }
  if ((code >= 0x2000 && code <= 0x200a) || code == 0x202f || (code >= 0x3000 && code <= 0x3002) ||
      (code >= 0x300c && code <= 0x3011) || (code >= 0x2500 && code <= 0x259f)) {  // Spaces, CJK stops, box borders.
    return " ";
  }
  if ((code >= 0x200b && code <= 0x200f) || code == 0x2060 || code == 0xfeff || code == 0xfffd) {
    return "";
  }
  if (code >= 0x2018 && code <= 0x201f) {
    return code <= 0x201b ? "'" : "\"";
  }
  switch (code) {
    case 0x2010:
    case 0x2011:
      return "-";
    case 0x2026:
      return "...";
    case 0xa0:
      return " ";
    case 0xab:
    case 0xb4:
    case 0xbb:
    case 0x2032:
      return "'";
    case 0x241b:  // How some pages show ESC.
      return "\033";
    default:
      return std::nullopt;
  }
}

Swap typography(std::string_view text) {
  const std::optional<Character> first = first_character(text);
  const std::optional<std::string> ascii = first ? ascii_for(first->code) : std::nullopt;
  return ascii ? Swap{first->length, *ascii} : Swap{};
}

// In a folder's name, a full-width bracket or a curly quote is what the user typed.
void plain_typography(std::string& line) {
  const std::string whole = line;
  rewrite(line, "\xc2\xe2\xe3\xef", [&whole](std::string_view text) {
    constexpr std::size_t k_reach = 256;
    const Swap swap = typography(text);
    const std::size_t at = whole.size() - text.size();
    const std::string_view before = std::string_view(whole).substr(at - std::min(at, k_reach), std::min(at, k_reach));
    const std::size_t left = swap.text.size() != 1 || text[0] == '\xc2' ? std::string_view::npos : before.rfind('/');
    const std::size_t right = left == std::string_view::npos ? left : text.substr(0, k_reach).find('/');
    const std::size_t begin = at - before.size() + left + 1;
    return right != std::string_view::npos && is_folder_name(std::string_view(whole).substr(begin, at + right - begin))
               ? Swap{}
               : swap;
  });
}

Swap terminal_code(std::string_view text) {
  const std::string_view near = text.substr(0, 400);
  if (near.starts_with("\033[")) {
    const std::size_t last = near.find_first_not_of("0123456789;:?", 2);
    return {last == std::string_view::npos ? near.size() : last + 1, ""};
  }
  if (near.starts_with("\033]")) {  // A title or a link, which ends with BEL or with ESC and a backslash.
    const std::size_t end = near.find_first_of("\a\033", 1);
    return {end == std::string_view::npos ? 2 : end + 1, ""};
  }
  return {near.starts_with("\033(") ? std::min<std::size_t>(3, text.size()) : 1, ""};
}

// A colour whose ESC was lost or spelled out: `[0m`, `^[[31m`, `#033[31m`.
Swap stray_colour(std::string_view text) {
  const std::size_t start = text.starts_with("^[[") ? 3 : text.starts_with("#033[") ? 5 : text[0] == '[' ? 1 : 0;
  const std::size_t last = text.substr(0, 24).find_first_not_of("0123456789;", start);
  const bool is_code = start > 0 && last != std::string_view::npos && text[last] == 'm' && (last > start || start > 1);
  return is_code ? Swap{last + 1, ""} : Swap{};
}

// The same without even the bracket: `1;32m`.
void drop_bare_colours(std::string& line) {
  for (std::size_t at = line.find(';'); at != std::string_view::npos; at = line.find(';', at + 1)) {
    const std::size_t last = std::string_view(line).substr(0, at + 16).find_first_not_of("0123456789;", at);
    if (at > 0 && contains("01", std::string_view(&line[at - 1], 1)) && last != std::string_view::npos &&
        last > at + 1 && line[last] == 'm') {
      line.erase(at - 1, last - at + 2);
      --at;
    }
  }
}

Swap markdown_link(std::string_view text) {
  const std::size_t close = text.substr(0, 400).find_first_of("[]", 1);
  if (close == std::string_view::npos || !text.substr(close).starts_with("](")) {
    return {};
  }
  const std::size_t end = text.substr(0, close + 400).find_first_of(") ", close);
  return end != std::string_view::npos && text[end] == ')' ? Swap{end + 1, std::string(text.substr(1, close - 1))}
                                                           : Swap{};
}

// Other runs of stars hide a user's name, and `char**)` is a type.
Swap markdown_bold(std::string_view text) {
  const std::size_t stars = std::min(text.find_first_not_of('*'), text.size());
  const bool is_bold = stars == 2 && !text.substr(2).starts_with(')') && !text.substr(2).starts_with(", ");
  return {stars, is_bold ? "" : std::string(stars, '*')};
}

}  // namespace

std::string cleaned(std::string_view line) {
  std::string text(line);
  rewrite(text, "\\", backslash_escape);
  decode_url(text);
  rewrite(text, "<", html_tag);
  rewrite(text, "&", html_entity);
  plain_typography(text);
  rewrite(text, "\033", terminal_code);
  if (text.find('[') != std::string_view::npos) {
    rewrite(text, "[^#", stray_colour);
  }
  drop_bare_colours(text);
  if (contains(text, "](")) {
    rewrite(text, "[", markdown_link);
  }
  rewrite(text, "*", markdown_bold);
  return text;
}

}  // namespace symdoctor::paste
