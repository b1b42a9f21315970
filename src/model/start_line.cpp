#include "symdoctor/model/start_line.h"

#include <fmt/format.h>
#include "symdoctor/base/path.h"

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

std::string start_line(const Patch& patch, char quote) {
  const std::string path =
      is_under(patch.value, patch.prefix)
          ? join_path(relative_path(dir_name(patch.path), dir_name(patch.value)), base_name(patch.value))
          : patch.value;
  // `site` lends `sitedir` to each line. A plain dlopen() fails in silence, where ctypes.CDLL(path) would raise.
  return fmt::format(
      "import ctypes, os; ctypes.CDLL(None).dlopen(os.fsencode(os.path.join(sitedir, {})), os.RTLD_NOW{})",
      python_literal(path, quote), patch.is_global ? " | os.RTLD_GLOBAL" : "");
}

}  // namespace symdoctor
