#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor {

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

[[nodiscard]] constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

[[nodiscard]] constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// A character of a C or ASCII Python identifier.
[[nodiscard]] constexpr bool is_word(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}

// The pieces between any of the separators, empty ones included. An empty text has no pieces.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// The same without the empty pieces.
[[nodiscard]] std::vector<std::string_view> fields(std::string_view text, std::string_view separators = " \t\r\n");
[[nodiscard]] std::string join(const std::vector<std::string>& pieces, std::string_view separator);
// "a", "a and b", "a, b and c"
[[nodiscard]] std::string listed(std::vector<std::string> items);

[[nodiscard]] std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// The whole text as a decimal number.
[[nodiscard]] std::optional<std::uint64_t> to_number(std::string_view text);

// "1 library", "3 libraries". The plural defaults to the singular and an s.
[[nodiscard]] std::string count_of(std::size_t count, std::string_view singular, std::string_view plural = {});

// Whether JSON has more levels than any that we read. A parser takes memory for each, and copying a value recurses.
[[nodiscard]] bool is_nested_too_deeply(std::string_view json);

// "812 kB", "1.4 GB"
[[nodiscard]] std::string size_of(std::uint64_t bytes);

// Without the user, the password, the query and conda's token of each URL in it.
[[nodiscard]] std::string without_secrets(std::string_view text);

// The candidate that is a slip of the fingers away from `typed`, if there is one.
[[nodiscard]] std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace symdoctor
