#pragma once

// How text looks in a terminal. Everything that takes a name escapes it, so callers hand over raw bytes.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>
#include "symdoctor/base/shell.h"
#include "symdoctor/base/utf8.h"

namespace symdoctor::report {

enum class Verbosity { quiet, normal, verbose };

struct Style {
  bool has_color = false;
  Verbosity verbosity = Verbosity::normal;
  std::size_t width = 100;  // For prose. Paths, symbols and commands are never wrapped.
  std::size_t columns = 0;  // Of the terminal; 0 for a pipe or a file, where a line may be searched for.
  std::string home;         // Shown as ~.
  std::vector<std::string> private_folders;  // The home folder by each of its names. Markdown never shows them.
  std::string cwd;                           // Paths below it are shown from there.
  // What makes `symdoctor fix` look at the same launch, quoted for a shell. Without a target there is no such command.
  std::string fix_target;
  std::string fix_options;
  bool can_be_fixed = true;    // `fix` would come to the same first finding.
  bool can_check = false;      // The command has --check.
  Shell shell = Shell::posix;  // The one that changes to variables are spelled for.

  [[nodiscard]] bool is_verbose() const { return verbosity == Verbosity::verbose; }
  [[nodiscard]] bool overflows(std::size_t length) const { return columns != 0 && length > columns; }
};

enum class Ink { plain, strong, faint, error, warning, hint, command, best, mark };

// `text` must be escaped already.
[[nodiscard]] std::string paint(const Style& style, Ink ink, std::string_view text);

// Escaped, and shortened when it is a path.
[[nodiscard]] std::string shown(const Style& style, std::string_view name);

// The same after `taken` columns. Where a terminal would break the file's name, `lib/python3.11/site-packages` is dots.
[[nodiscard]] std::string fitted(const Style& style, std::size_t taken, std::string_view path);

// A fix's command, which is quoted already. It is escaped only if it is not printable.
[[nodiscard]] std::string shown_command(std::string_view command);

// Escaped and wrapped, ending in a newline. `lead` starts the first line and is `lead_width` columns wide; the other
// lines are indented by `indent`.
[[nodiscard]] std::string paragraph(const Style& style, std::string_view lead, std::size_t lead_width,
                                    std::size_t indent, std::string_view prose, Ink ink = Ink::plain);

// One line, or a paragraph where a terminal would break that line inside a word.
[[nodiscard]] std::string long_line(const Style& style, std::string_view lead, std::size_t lead_width,
                                    std::size_t indent, std::string_view prose, Ink ink = Ink::plain);

// The items with commas between them, in lines that break only between items. They must be escaped already.
[[nodiscard]] std::vector<std::string> lines_of_items(const std::vector<std::string>& items, std::size_t width);

// `symdoctor fix` for the same launch; empty when that is not known.
[[nodiscard]] std::string fix_command(const Style& style);

// A paragraph under a word such as "note" or "help", indented by two.
[[nodiscard]] std::string remark(const Style& style, std::string_view word, std::string_view prose,
                                 Ink ink = Ink::plain);

}  // namespace symdoctor::report
