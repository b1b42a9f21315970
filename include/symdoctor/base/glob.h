#pragma once

// Globs with captures. `*` is any text, `?` one byte, `[a-c]` and `[!a-c]` one byte of a set, `{name}` a non-empty
// text that is captured, and `{name:#}` a run of digits that is captured. A backslash makes the next byte literal.
// Wildcards take as little as they can. Time is at most the pattern's length times the text's.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor {

using Captures = std::map<std::string, std::string, std::less<>>;

[[nodiscard]] std::optional<Captures> glob_captures(std::string_view pattern, std::string_view text);
[[nodiscard]] bool glob_matches(std::string_view pattern, std::string_view text);
[[nodiscard]] bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text);

// What is wrong with a pattern, if anything. A faulty pattern matches nothing.
[[nodiscard]] std::optional<std::string> glob_fault(std::string_view pattern);
[[nodiscard]] std::vector<std::string> glob_capture_names(std::string_view pattern);
// How many bytes the pattern spells out: a measure of how specific it is.
[[nodiscard]] std::size_t glob_literal_length(std::string_view pattern);

}  // namespace symdoctor
