#pragma once

#include <optional>
#include <string_view>

namespace symdoctor {

// Roots come before their consequences: findings of equal severity are ranked in this order.
enum class Cause {
  bad_file,
  wrong_libc,
  wrong_interpreter,
  refused,
  shadowed,
  loaded_first,
  not_on_the_path,
  other_soname,
  clobbered,
  mixed_releases,
  string_abi,
  signature_changed,
  provider_too_old,
  provider_lacks_it,
  linkage,
  underlinked,
  unmet_requirement,
  not_installed,
  unexplained,
  replaced_on_disk,
  duplicate_runtime,
  fragile_path,
};

// In kebab case: "string-abi".
[[nodiscard]] std::string_view name_of(Cause cause);
[[nodiscard]] std::optional<Cause> cause_named(std::string_view name);

}  // namespace symdoctor
