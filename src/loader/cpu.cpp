#include "symdoctor/loader/cpu.h"

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace symdoctor::loader {

Cpu this_cpu() {
  Cpu cpu;
#if defined(__x86_64__) || defined(__i386__)
  // The newest features of each level. Processors that have them have the level's others too.
  const bool has_v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool has_v3 =
      has_v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  const bool has_v4 = has_v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  cpu.x86_level = 1 + static_cast<int>(has_v2) + static_cast<int>(has_v3) + static_cast<int>(has_v4);
  cpu.is_intel = __builtin_cpu_is("intel");
#elif defined(__aarch64__)
  cpu.has_arm_atomics = (getauxval(AT_HWCAP) & HWCAP_ATOMICS) != 0;
#endif
  return cpu;
}

std::optional<int> x86_level_named(std::string_view name) {
  if (name == "x86-64") {
    return 1;
  }
  const bool is_level = name.starts_with("x86-64-v") && name.size() == 9 && name.back() >= '1' && name.back() <= '4';
  return is_level ? std::optional(name.back() - '0') : std::nullopt;
}

}  // namespace symdoctor::loader
