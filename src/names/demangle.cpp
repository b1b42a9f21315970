#include "symdoctor/names/demangle.h"

#include "spelling.h"
#include "symdoctor/base/text.h"

// libstdc++'s demangler, handing out its text piece by piece. __cxa_demangle cannot be stopped, and each substitution
// in a name can double the text: 330 bytes keep it busy for minutes.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* mangled, void (*take)(const char*, std::size_t, void*),
                                             void* context);

namespace symdoctor::names {
namespace {

constexpr std::size_t k_longest_symbol = 4096;
constexpr std::size_t k_longest_text = 32768;

struct Overgrown {};

// The demangler keeps everything on the stack, so throwing through it leaks nothing.
void take_piece(const char* piece, std::size_t length, void* context) {
  std::string& text = *static_cast<std::string*>(context);
  if (text.size() + length > k_longest_text) {
    throw Overgrown();
  }
  text.append(piece, length);
}

std::optional<std::string> expand(const std::string& symbol) {
  std::string text;
  const bool is_read = __gcclibcxx_demangle_callback(symbol.c_str(), take_piece, &text) == 0;
  return is_read ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

std::optional<std::string> demangle(std::string_view symbol) {
  // Without the prefix, the C function `f` would be read as the type float.
  if (!symbol.starts_with("_Z") || symbol.size() > k_longest_symbol || symbol.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  try {
    // The pattern of a pack expansion (Dp) is searched before any of it is printed, so the bound would come too late.
    // As a qualified type (rV) the same pattern is printed at once.
    if (contains(symbol, "Dp")) {
      expand(replace_all(symbol, "Dp", "rV"));
    }
    return expand(std::string(symbol));
  } catch (const Overgrown&) {
    return std::nullopt;
  }
}

std::string readable(std::string_view symbol) {
  const std::optional<std::string> text = demangle(symbol);
  return text ? replace_all(shortened(*text), "__cxx11::", "") : std::string(symbol);
}

}  // namespace symdoctor::names
