#include "symdoctor/model/manager.h"

#include <array>

#include "symdoctor/base/lists.h"

namespace symdoctor {
namespace {

struct ManagerEntry {
  Manager manager;
  std::string_view name;
  Realm realm;
};

#define SYMDOCTOR_ENTRY(id, realm) ManagerEntry{Manager::id, #id, Realm::realm},
constexpr std::array k_managers = {SYMDOCTOR_MANAGERS(SYMDOCTOR_ENTRY)};
#undef SYMDOCTOR_ENTRY

}  // namespace

std::vector<Manager> all_managers() {
  return mapped(k_managers, &ManagerEntry::manager);
}

std::string_view name_of(Manager manager) {
  return k_managers.at(static_cast<std::size_t>(manager)).name;
}

std::optional<Manager> manager_named(std::string_view name) {
  const ManagerEntry* entry = first_where(k_managers, [name](const ManagerEntry& one) { return one.name == name; });
  return entry != nullptr ? std::optional(entry->manager) : std::nullopt;
}

Realm realm_of(Manager manager) {
  return k_managers.at(static_cast<std::size_t>(manager)).realm;
}

}  // namespace symdoctor
