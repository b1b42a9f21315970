#pragma once

#include <cstdint>
#include <string_view>

namespace symdoctor::names {

// A hash of the words that a name starts with, read without demangling it. It leaves out all that a near miss may
// differ in, so names with different keys are no near misses.
[[nodiscard]] std::uint64_t key_of(std::string_view symbol);

}  // namespace symdoctor::names
