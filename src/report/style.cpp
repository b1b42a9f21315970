#include "symdoctor/report/style.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

std::size_t columns_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

bool is_below(std::string_view path, std::string_view folder) {
  return folder.size() > 1 && path.size() > folder.size() + 1 && is_under(path, folder);
}

}  // namespace

std::string paint(const Style& style, Ink ink, std::string_view text) {
  // The terminal's own colours, which its theme keeps readable on a light and on a dark ground.
  constexpr std::array k_codes = {"", "1", "2", "1;31", "1;33", "1;36", "32", "1;4;31"};
  if (!style.has_color || ink == Ink::plain || text.empty()) {
    return std::string(text);
  }
  return fmt::format("\033[{}m{}\033[0m", k_codes.at(static_cast<std::size_t>(ink)), text);
}

std::string shown(const Style& style, std::string_view name) {
  if (is_below(name, style.cwd) && style.cwd != style.home) {
    return "./" + escaped(name.substr(style.cwd.size() + 1));
  }
  return is_below(name, style.home) ? "~" + escaped(name.substr(style.home.size())) : escaped(name);
}

std::string paragraph(const Style& style, std::string_view lead, std::size_t lead_width, std::size_t indent,
                      std::string_view prose, Ink ink) {
  const std::string text = escaped(prose);
  std::string out(lead);
  std::string line;
  std::size_t column = lead_width;
  for (const std::string_view word : fields(text, " ")) {
    // GitHub's runner obeys a line that starts with `::`.
    if (!line.empty() && column + 1 + columns_of(word) > style.width && !word.starts_with("::")) {
      out += paint(style, ink, line) + "\n" + std::string(indent, ' ');
      line.clear();
      column = indent;
    }
    column += columns_of(word) + (line.empty() ? 0 : 1);
    line.append(line.empty() ? "" : " ").append(word);
  }
  return out + paint(style, ink, line) + "\n";
}

std::string remark(const Style& style, std::string_view word, std::string_view prose) {
  const std::size_t width = word.size() + 4;
  return paragraph(style, fmt::format("  {} ", paint(style, Ink::hint, std::string(word) + ":")), width, width, prose);
}

}  // namespace symdoctor::report
