#include "tools.h"

#include <array>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::packages {

const Tool& tool_of(Manager manager) {
#define SYMDOCTOR_ADDRESS(id, realm) &k_##id,
  static constexpr std::array k_tools = {SYMDOCTOR_MANAGERS(SYMDOCTOR_ADDRESS)};
#undef SYMDOCTOR_ADDRESS
  return *k_tools.at(static_cast<std::size_t>(manager));
}

std::optional<Manager> system_manager(const files::FileSystem& files) {
  for (const Manager manager : all_managers()) {
    if (realm_of(manager) == Realm::system && tool_of(manager).is_on(files)) {
      return manager;
    }
  }
  return std::nullopt;
}

void add_if(Words& words, bool condition, const char* word) {
  if (condition) {
    words.emplace_back(word);
  }
}

void add_for_each_name(Words& words, const char* option, const PackageRequest& order) {
  for (const std::string& spec : order.specs) {
    if (const std::string name = name_in(spec); !name.empty()) {
      append(words, {option, name});
    }
  }
}

std::string name_in(std::string_view spec) {
  const std::string_view name = name_in_spec(spec);
  return contains(name, "/") || contains(name, ":") || name.starts_with('.') ? "" : std::string(name);
}

}  // namespace symdoctor::packages
