#include "symdoctor/base/escape.h"

#include <fmt/format.h>

#include "symdoctor/base/utf8.h"

namespace symdoctor {
namespace {

bool is_harmless(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  return !(c < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
           within(0xFFFE, 0xFFFF));
}

// The length of the printable character that `bytes` starts with, or 0.
std::size_t printable_length(std::string_view bytes) {
  const std::optional<Character> first = first_character(bytes);
  return first && is_harmless(first->code) ? first->length : 0;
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
