#pragma once

#include <optional>
#include <string_view>

namespace symdoctor {

// Every cause, with its name in rule files and in JSON. Roots come before their consequences: findings of equal
// severity are ranked in this order.
//
// A FAULT makes a load fail, and has a file in src/diagnosis/causes. Its number is its turn to claim a failure, so that
// evidence comes before patterns. A HAZARD is found in what loads.
#define SYMDOCTOR_CAUSES(FAULT, HAZARD)              \
  FAULT(bad_file, "bad-file", 20)                    \
  FAULT(wrong_libc, "wrong-libc", 10)                \
  FAULT(wrong_interpreter, "wrong-interpreter", 40)  \
  FAULT(refused, "refused", 30)                      \
  FAULT(shadowed, "shadowed", 60)                    \
  FAULT(loaded_first, "loaded-first", 50)            \
  FAULT(not_on_the_path, "not-on-the-path", 70)      \
  FAULT(other_soname, "other-soname", 80)            \
  FAULT(clobbered, "clobbered", 100)                 \
  FAULT(mixed_releases, "mixed-releases", 110)       \
  FAULT(string_abi, "string-abi", 120)               \
  FAULT(signature_changed, "signature-changed", 130) \
  FAULT(provider_too_old, "provider-too-old", 140)   \
  FAULT(provider_lacks_it, "provider-lacks-it", 160) \
  FAULT(linkage, "linkage", 150)                     \
  FAULT(underlinked, "underlinked", 170)             \
  FAULT(unmet_requirement, "unmet-requirement", 180) \
  FAULT(not_installed, "not-installed", 90)          \
  FAULT(unexplained, "unexplained", 999)             \
  HAZARD(replaced_on_disk, "replaced-on-disk")       \
  HAZARD(duplicate_runtime, "duplicate-runtime")     \
  HAZARD(fragile_path, "fragile-path")

#define SYMDOCTOR_ID(id, ...) id,
enum class Cause { SYMDOCTOR_CAUSES(SYMDOCTOR_ID, SYMDOCTOR_ID) };
#undef SYMDOCTOR_ID

// In kebab case: "string-abi".
[[nodiscard]] std::string_view name_of(Cause cause);
[[nodiscard]] std::optional<Cause> cause_named(std::string_view name);

}  // namespace symdoctor
