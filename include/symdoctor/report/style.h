#pragma once

// How text looks in a terminal. Everything that takes a name escapes it, so callers hand over raw bytes.

#include <cstddef>
#include <string>
#include <string_view>

namespace symdoctor::report {

enum class Verbosity { quiet, normal, verbose };

struct Style {
  bool has_color = false;
  Verbosity verbosity = Verbosity::normal;
  std::size_t width = 100;  // For prose. Paths, symbols and commands are never wrapped.
  std::string home;         // Shown as ~.
  std::string cwd;          // Paths below it are shown from there.

  [[nodiscard]] bool is_verbose() const { return verbosity == Verbosity::verbose; }
};

enum class Ink { plain, strong, faint, error, warning, hint, command, mark };

// `text` must be escaped already.
[[nodiscard]] std::string paint(const Style& style, Ink ink, std::string_view text);

// Escaped, and shortened when it is a path.
[[nodiscard]] std::string shown(const Style& style, std::string_view name);

// Escaped and wrapped, ending in a newline. `lead` starts the first line and is `lead_width` columns wide; the other
// lines are indented by `indent`.
[[nodiscard]] std::string paragraph(const Style& style, std::string_view lead, std::size_t lead_width,
                                    std::size_t indent, std::string_view prose, Ink ink = Ink::plain);

// A paragraph under a word such as "note" or "help", indented by two.
[[nodiscard]] std::string remark(const Style& style, std::string_view word, std::string_view prose);

}  // namespace symdoctor::report
