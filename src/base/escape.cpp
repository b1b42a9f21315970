#include "symdoctor/base/escape.h"

#include <fmt/format.h>

#include <array>
#include <bit>

namespace symdoctor {
namespace {

bool is_harmless(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  return !(c < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
           within(0xD800, 0xDFFF) || within(0xFFFE, 0xFFFF) || c > 0x10FFFF);
}

// The length of the printable character that `bytes` starts with, or 0.
std::size_t printable_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) {
    return is_harmless(lead) ? 1 : 0;
  }
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > bytes.size()) {
    return 0;
  }
  char32_t character = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) {
      return 0;
    }
    character = character << 6 | (byte & 0x3F);
  }
  constexpr std::array<char32_t, 5> k_least_of_length = {0, 0, 0x80, 0x800, 0x10000};
  return character >= k_least_of_length.at(length) && is_harmless(character) ? length : 0;
}

}  // namespace

bool is_printable(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t length = printable_length(bytes);
    if (length == 0) {
      return false;
    }
    bytes.remove_prefix(length);
  }
  return true;
}

std::string escaped(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = bytes.starts_with("##[") ? 0 : printable_length(bytes);
    if (length == 0) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.front()));
    } else {
      text += bytes.front() == '\\' ? "\\\\" : bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

}  // namespace symdoctor
