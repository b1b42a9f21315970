#pragma once

#include <optional>
#include <string_view>

namespace symdoctor {

// Every cause, with its name in rule files and in JSON. Roots come before their consequences: findings of equal
// severity are ranked in this order.
//
// A FAULT makes a load fail, and has a file in src/diagnosis/causes. Its number is its turn to claim a failure, so that
// evidence comes before patterns. The last two columns are its CauseTraits. A HAZARD is found by a check.
#define SYMDOCTOR_CAUSES(FAULT, HAZARD)                           \
  FAULT(bad_file, "bad-file", 20, all, true)                      \
  FAULT(wrong_libc, "wrong-libc", 10, title, true)                \
  FAULT(wrong_interpreter, "wrong-interpreter", 40, all, true)    \
  FAULT(refused, "refused", 30, title, true)                      \
  FAULT(shadowed, "shadowed", 60, all, true)                      \
  FAULT(loaded_first, "loaded-first", 50, all, true)              \
  FAULT(not_on_the_path, "not-on-the-path", 70, all, true)        \
  FAULT(other_soname, "other-soname", 80, rule, false)            \
  FAULT(clobbered, "clobbered", 100, all, true)                   \
  FAULT(mixed_releases, "mixed-releases", 110, title, true)       \
  FAULT(string_abi, "string-abi", 120, title, false)              \
  FAULT(signature_changed, "signature-changed", 130, rule, false) \
  FAULT(provider_too_old, "provider-too-old", 140, rule, false)   \
  FAULT(provider_lacks_it, "provider-lacks-it", 160, rule, false) \
  FAULT(linkage, "linkage", 150, all, false)                      \
  FAULT(underlinked, "underlinked", 170, all, false)              \
  FAULT(unmet_requirement, "unmet-requirement", 180, all, false)  \
  FAULT(not_installed, "not-installed", 90, rule, false)          \
  FAULT(unexplained, "unexplained", 999, rule, false)             \
  HAZARD(c_interface, "c-interface")                              \
  HAZARD(broken_python, "broken-python")                          \
  HAZARD(replaced_on_disk, "replaced-on-disk")                    \
  HAZARD(duplicate_runtime, "duplicate-runtime")                  \
  HAZARD(fragile_path, "fragile-path")

#define SYMDOCTOR_ID(id, ...) id,
enum class Cause { SYMDOCTOR_CAUSES(SYMDOCTOR_ID, SYMDOCTOR_ID) };
#undef SYMDOCTOR_ID

// How much of a finding's text is the cause's own, where a rule matches too.
enum class Wording {
  all,    // The rule's explanation is added.
  title,  // The rule's explanation replaces a general one.
  rule,   // None: the disk shows only that something is missed, and the rule knows why.
};

struct CauseTraits {
  Wording wording = Wording::all;
  bool settles_blame = false;  // The disk shows a wrong or a damaged copy, which outranks whom a rule would blame.
};

[[nodiscard]] CauseTraits traits_of(Cause cause);

// In kebab case: "string-abi".
[[nodiscard]] std::string_view name_of(Cause cause);
[[nodiscard]] std::optional<Cause> cause_named(std::string_view name);

}  // namespace symdoctor
