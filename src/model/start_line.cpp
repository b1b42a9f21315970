#include "symdoctor/model/start_line.h"

#include <fmt/format.h>

namespace symdoctor {
namespace {

// Python reads a .pth file in the locale's encoding, so the line is ASCII. A lone surrogate stands for one byte of a
// path, in every locale.
std::string python_literal(std::string_view path, char quote) {
  std::string literal{quote};
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) {
      literal += fmt::format("\\udc{:02x}", byte);
    } else if (byte < 0x20 || byte == 0x7f) {
      literal += fmt::format("\\x{:02x}", byte);
    } else {
      literal += c == '\\' || c == quote ? std::string{'\\', c} : std::string{c};
    }
  }
  return literal + quote;
}

}  // namespace

std::string start_line(std::string_view library, char quote) {
  return fmt::format("import ctypes; ctypes.CDLL({}, mode=ctypes.RTLD_GLOBAL)", python_literal(library, quote));
}

}  // namespace symdoctor
