#include "symdoctor/base/utf8.h"

#include <fmt/format.h>
#include <utf8.h>

#include <iterator>

namespace symdoctor {

std::optional<Character> first_character(std::string_view bytes) {
  bytes = bytes.substr(0, 4);
  const auto* at = bytes.begin();
  if (utf8::find_invalid(at, bytes.end()) == at) {
    return std::nullopt;
  }
  const char32_t code = utf8::unchecked::next(at);
  return Character{code, static_cast<std::size_t>(at - bytes.begin())};
}

std::string utf8_of(char32_t code) {
  std::string text;
  utf8::unchecked::append(code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0xFFFD : code,
                          std::back_inserter(text));
  return text;
}

std::size_t columns_of(std::string_view text) {
  // fmt pads by columns, and no character has more of them than bytes.
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace symdoctor
