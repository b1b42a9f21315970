#include "symdoctor/report/style.h"

#include <fmt/format.h>

#include <array>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

bool is_below(std::string_view path, std::string_view folder) {
  return folder.size() > 1 && path.size() > folder.size() + 1 && is_under(path, folder);
}

// On a terminal, the paths in a sentence are as short as those in the rows.
std::string with_short_paths(const Style& style, std::string_view prose) {
  std::string text = " " + std::string(prose);
  const auto shorten = [&](const std::string& folder, const char* name) {
    for (const std::string_view before : {" ", "`"}) {
      text = replace_all(text, fmt::format("{}{}/", before, folder), fmt::format("{}{}/", before, name));
    }
  };
  if (style.columns != 0 && style.cwd.size() > 1 && style.cwd != style.home) {
    shorten(style.cwd, ".");
  }
  if (style.columns != 0 && style.home.size() > 1) {
    shorten(style.home, "~");
  }
  return text;
}

}  // namespace

std::string paint(const Style& style, Ink ink, std::string_view text) {
  // The terminal's own colours, which its theme keeps readable on a light and on a dark ground.
  constexpr std::array k_codes = {"", "1", "2", "1;31", "1;33", "1;36", "32", "1;32", "1;4;31"};
  if (!style.has_color || ink == Ink::plain || text.empty()) {
    return std::string(text);
  }
  return fmt::format("\033[{}m{}\033[0m", k_codes.at(static_cast<std::size_t>(ink)), text);
}

std::string shown(const Style& style, std::string_view name) {
  if (is_below(name, style.cwd) && style.cwd != style.home) {
    const std::string_view below = name.substr(style.cwd.size() + 1);
    return (below.starts_with("./") ? "" : "./") + escaped(below);
  }
  return is_below(name, style.home) ? "~" + escaped(name.substr(style.home.size())) : escaped(name);
}

std::string fitted(const Style& style, std::size_t taken, std::string_view path) {
  std::string text = shown(style, path);
  const std::size_t start = text.find("/lib/python");
  const std::size_t end = text.find("-packages/", start);
  if (end != std::string::npos && !style.is_verbose() && style.overflows(taken + columns_of(text))) {
    text.replace(start, text.find('/', end) - start, "/...");
  }
  return text;
}

std::string shown_command(std::string_view command) {
  return is_printable(command) ? std::string(command) : escaped(command);
}

std::string paragraph(const Style& style, std::string_view lead, std::size_t lead_width, std::size_t indent,
                      std::string_view prose, Ink ink) {
  const std::string text = escaped(with_short_paths(style, prose));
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

std::string long_line(const Style& style, std::string_view lead, std::size_t lead_width, std::size_t indent,
                      std::string_view prose, Ink ink) {
  const std::string text = escaped(with_short_paths(style, prose)).substr(1);
  return style.overflows(lead_width + columns_of(text)) ? paragraph(style, lead, lead_width, indent, prose, ink)
                                                        : std::string(lead) + paint(style, ink, text) + "\n";
}

std::vector<std::string> lines_of_items(const std::vector<std::string>& items, std::size_t width) {
  std::vector<std::string> lines;
  for (const std::string& item : items) {
    const std::string piece = &item == &items.back() ? item : item + ",";
    // GitHub's runner obeys a line that starts with `::`.
    if (lines.empty() || (columns_of(lines.back()) + 1 + columns_of(piece) > width && !item.starts_with("::"))) {
      lines.push_back(piece);
    } else {
      lines.back() += " " + piece;
    }
  }
  return lines;
}

std::string fix_command(const Style& style) {
  return style.fix_target.empty() ? "" : "symdoctor fix " + style.fix_target + style.fix_options;
}

std::string remark(const Style& style, std::string_view word, std::string_view prose, Ink ink) {
  const std::size_t width = word.size() + 4;
  return paragraph(style, fmt::format("  {} ", paint(style, Ink::hint, std::string(word) + ":")), width, width, prose,
                   ink);
}

}  // namespace symdoctor::report
