#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace symdoctor {

// Where a manager installs.
enum class Realm { python, conda, system };

// Every package manager, by its name in JSON. Each has a file in src/packages/managers. Of the system's, the first that
// is on a disk is in charge there.
#define SYMDOCTOR_MANAGERS(MANAGER) \
  MANAGER(pip, python)              \
  MANAGER(uv, python)               \
  MANAGER(conda, conda)             \
  MANAGER(dpkg, system)             \
  MANAGER(apk, system)              \
  MANAGER(rpm, system)

#define SYMDOCTOR_ID(id, realm) id,
enum class Manager { SYMDOCTOR_MANAGERS(SYMDOCTOR_ID) };
#undef SYMDOCTOR_ID

[[nodiscard]] std::vector<Manager> all_managers();
[[nodiscard]] std::string_view name_of(Manager manager);
[[nodiscard]] std::optional<Manager> manager_named(std::string_view name);
[[nodiscard]] Realm realm_of(Manager manager);

}  // namespace symdoctor
