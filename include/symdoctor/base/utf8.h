#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace symdoctor {

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  // In bytes.
};

// Nothing when the bytes do not start with valid UTF-8.
[[nodiscard]] std::optional<Character> first_character(std::string_view bytes);

// U+FFFD for a number that is no character.
[[nodiscard]] std::string utf8_of(char32_t code);

// In a terminal, where a Chinese character takes two.
[[nodiscard]] std::size_t columns_of(std::string_view text);

}  // namespace symdoctor
