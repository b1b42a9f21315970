#pragma once

// What is particular to each package manager. Each defines its Tool in a file in managers/.

#include <memory>
#include <string>
#include <vector>

#include "symdoctor/packages/commands.h"
#include "system_packages.h"

namespace symdoctor::packages {

using Words = std::vector<std::string>;

struct Tool {
  std::string_view name;  // As it is typed, and as rule files key its packages: "apt".
  // The command, up to the packages. For the system's managers, `sudo` and the order's options are added.
  Words (*words)(const Installer& installer, const PackageRequest& order) = nullptr;

  // The rest is for the system's managers, which must have the first two.
  bool (*is_on)(const files::FileSystem& files) = nullptr;
  // The command that names the package of a library that is not installed.
  Words (*search)(const std::string& library) = nullptr;
  std::unique_ptr<SystemPackages> (*read)(const files::FileSystem& files, Damage& damage) = nullptr;
  // For Installer::program, where that differs between systems.
  std::string (*program_on)(const files::FileSystem& files) = nullptr;
};

#define SYMDOCTOR_DECLARE(id, realm) extern const Tool k_##id;
SYMDOCTOR_MANAGERS(SYMDOCTOR_DECLARE)
#undef SYMDOCTOR_DECLARE

[[nodiscard]] const Tool& tool_of(Manager manager);

void add_if(Words& words, bool condition, const char* word);
// The option once for each package that the order names, with that name after it.
void add_for_each_name(Words& words, const char* option, const PackageRequest& order);
// The distribution that a spec names; empty for a folder, a file or a URL.
[[nodiscard]] std::string name_in(std::string_view spec);

}  // namespace symdoctor::packages
