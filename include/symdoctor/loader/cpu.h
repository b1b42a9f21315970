#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symdoctor::loader {

// What the loader asks of the processor. Each part matters only to programs for the machine that it belongs to.
struct Cpu {
  int x86_level = 2;      // 1 to 4, as in x86-64-v3.
  bool is_intel = false;  // Only on Intel's does glibc use the names `haswell` and `avx512_1`.
  bool has_arm_atomics = true;
  std::string platform;  // $PLATFORM, when it is not the one that follows from the above.
};

[[nodiscard]] Cpu this_cpu();

// 3 for "x86-64-v3", 1 for "x86-64".
[[nodiscard]] std::optional<int> x86_level_named(std::string_view name);

}  // namespace symdoctor::loader
