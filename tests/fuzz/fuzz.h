#pragma once

// Each target defines fuzz(). libFuzzer's buffer has exactly the input's size, so ASan sees any read past its end.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <tuple>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/escape.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input);

inline void require(bool holds, const char* property) {
  if (!holds) {
    std::fprintf(stderr, "does not hold: %s\n", property);
    std::abort();
  }
}

inline void require_within(Bytes input, std::string_view view) {
  constexpr std::less_equal<> k_not_after;
  require(view.empty() || (k_not_after(input.begin(), view.begin()) && k_not_after(view.end(), input.end())),
          "a view points into the input");
}

inline void require_printable_when_escaped(std::string_view text) {
  require(is_printable(escaped(text)), "escaped text is printable UTF-8");
}

}  // namespace symdoctor::fuzzing

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  symdoctor::fuzzing::fuzz({data, size});
  return 0;
}
