// Which requests symdoctor hands to an installer.

#include <unistd.h>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/inventory/pins.h"

namespace symdoctor::install {
namespace {

bool is_wheel(std::string_view spec) {
  return trim(spec.substr(0, spec.find_first_of("#?"))).ends_with(".whl");
}

// That of the package if it is installed; else the environment's own.
Installer installer_for(const System& system, const python::Interpreter& python, const std::string& spec) {
  const packages::InstallContext context = system.install_context(&python);
  const std::vector<Installer> installers = packages::installers_at(system.files(), context);
  const Installer& of_wheels = installers.at(installers.front().manager == Manager::conda ? 1 : 0);
  const std::optional<Package> installed = inventory::find_installed(system, &python, name_in_spec(spec));
  const bool is_condas = installers.front().manager == Manager::conda && !is_wheel(spec) &&
                         (!installed || installed->manager == Manager::conda);
  return !is_condas ? of_wheels
         : installed
             ? packages::installer_of(system.files(), context,
                                      system.records.find(installed->name, {python.prefix}).value_or(*installed))
             : installers.front();
}

}  // namespace

std::string obstacle_to(const System& system, const Fix& fix, const std::string& prefix) {
  if (std::string obstacle = packages::obstacle_to_installing(fix); !obstacle.empty() || !fix.change.packages) {
    return obstacle;
  }
  const std::string& place = fix.change.packages->installer.prefix;
  if (!system.root.empty() || system.files().real_path_or_same(place) != prefix) {
    return fmt::format("the package lies in another environment, {}", place);
  }
  return access(prefix.c_str(), W_OK) == 0 ? "" : fmt::format("you may not write in {}", prefix);
}

Result<WhatIf> what_if(const System& system, const python::Interpreter& python, const std::vector<std::string>& specs,
                       Scratch& scratch) {
  std::map<bool, PackageChange> changes;  // conda's comes first, as people do it.
  for (const std::string& typed : specs) {
    const bool is_file = is_wheel(typed) && !contains(typed, "://");
    const std::string spec = is_file ? python::absolute_path(system.launch, typed) : std::string(trim(typed));
    if (is_file ? !system.files().is_file(spec)
                : !packages::names_a_release(spec) && (!is_wheel(spec) || spec.starts_with('-'))) {
      return failure("--with `{}`: {}", without_secrets(typed),
                     is_file ? "no such file"
                             : "give a release, as in `torch==2.9.1`, or a wheel; a trial builds no source package");
    }
    const Installer installer = installer_for(system, python, spec);
    PackageRequest& request =
        changes.try_emplace(installer.manager != Manager::conda, PackageChange{installer, {}}).first->second.request;
    request.specs.push_back(spec);
    // pip would pass over a wheel whose version is installed.
    if (const std::string_view name = base_name(spec).substr(0, base_name(spec).find('-'));
        is_file && inventory::find_installed(system, &python, name)) {
      request.replaces.emplace_back(name);
    }
  }
  WhatIf after{system, {}};
  for (const auto& [is_of_wheels, change] : changes) {
    const Staged staging = stage(after.system, change, scratch);
    if (!staging) {
      return failure("--with: {}", staging.error().reason);
    }
    after.system = after.system.with({.staging = *staging});
    append(after.moves, (*staging)->moves);
  }
  return after;
}

}  // namespace symdoctor::install
