#include "symdoctor/model/package.h"

#include <fmt/format.h>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor {

std::string spec_of(const Requirement& requirement) {
  const bool is_bare = !requirement.constraint.empty() && requirement.constraint.find_first_of("<>=!~") != 0;
  return requirement.name + (is_bare ? "=" : "") + requirement.constraint;
}

bool meets(const Package& installed, const Requirement& requirement, Manager of_requirer) {
  if (realm_of(of_requirer) == Realm::python) {
    return satisfies_pep440(installed.version, requirement.constraint);
  }
  return satisfies(installed.version, requirement.constraint) &&
         (requirement.build.empty() || installed.build.empty() || glob_matches(requirement.build, installed.build));
}

std::string name_and_version(const Package& package) {
  return package.name + (package.version.empty() ? "" : " ") + package.version;
}

std::string describe(const Package& package) {
  return fmt::format("{}, {}", name_and_version(package), name_of(package.manager));
}

std::string normal_package_name(std::string_view name) {
  std::string normal;
  for (const std::string_view word : fields(name, "-_.")) {
    normal += (normal.empty() ? "" : "-") + lower(word);
  }
  return normal;
}

bool is_same_name(std::string_view package, std::string_view other) {
  return normal_package_name(package) == normal_package_name(other);
}

std::string_view name_in_spec(std::string_view spec) {
  return spec.substr(0, spec.find_first_of("<>=!~[( @;"));
}

}  // namespace symdoctor
