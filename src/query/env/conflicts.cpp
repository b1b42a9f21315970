// What the versions and the variables suggest, short of resolving anything.

#include <fmt/format.h>

#include "env/conflicts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/inventory/pins.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/rules/tables.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {
namespace {

bool is_blamed(const Package& package, const std::vector<Finding>& findings) {
  return any_of(findings, [&](const Finding& finding) {
    return finding.is_error() && finding.culprit.package && finding.culprit.package->name == package.name;
  });
}

// Notes, because people override a pin on purpose and it often works.
void add_unmet_requirements(const System& system, const python::Interpreter* python, std::vector<Finding>& findings) {
  for (const Package& package : inventory::all_installed(system, python)) {
    std::vector<std::string> named;  // conda may state one bound twice.
    for (const inventory::Pin& pin : inventory::pins_of(system, python, package)) {
      if (!pin.installed || pin.is_met() || is_in(named, pin.installed->name) || is_blamed(package, findings) ||
          is_blamed(*pin.installed, findings)) {
        continue;
      }
      named.push_back(pin.installed->name);
      Finding& finding =
          findings.emplace_back(general_finding(Cause::unmet_requirement, Severity::note, describe(pin),
                                                "The two were not released to go together. That may still work."));
      finding.culprit.package = pin.installed;
      finding.objects = {{join_path(package.place, package.name), package}};
      // A framework is chosen with care, and a plain install of it would lose its CUDA build.
      if (!pin.installed->is_irreplaceable() &&
          !rules::is_listed(system.rules, "bases", normal_package_name(pin.installed->name))) {
        finding.fixes = {package_fix(
            "required-version", fmt::format("install the {} that {} needs", pin.requirement.name, package.name),
            packages::installer_of(system.files(), system.install_context(python), *pin.installed),
            {.specs = {spec_of(pin.requirement)}})};
      }
    }
  }
}

}  // namespace

void add_conflicts(const System& system, const python::Interpreter* python, const std::vector<Copy>& copies,
                   std::vector<Finding>& findings) {
  for (const auto& [copy, said] : inventory::conflicts_among(system, python, copies)) {
    // The diagnosis of an import has found those that stop it.
    const auto is_it = [&, &file = copy->file, &rule = said.rule](const Finding& one) {
      return one.rule == rule && one.culprit.path == file.path;
    };
    if (!any_of(findings, is_it)) {
      Finding& finding = findings.emplace_back(rules::finding_of(said));
      finding.evidence = {inventory::found_row(*copy)};
      finding.culprit = copy->file;
    }
  }
  add_unmet_requirements(system, python, findings);
  for (Finding& suspicion : suspect_variables(system, python, copies)) {
    const auto proves_it = [&](const Finding& proven) {
      const bool is_of_a_preload = !proven.misses.empty() && proven.misses.front().object == "LD_PRELOAD";
      return is_of_a_preload ? proven.cause == suspicion.cause && proven.severity == suspicion.severity
                             : proven.cause == Cause::shadowed && proven.severity < Severity::note &&
                                   is_under(proven.culprit.path, suspicion.culprit.path);
    };
    if (!any_of(findings, proves_it)) {
      findings.push_back(std::move(suspicion));
    }
  }
}

}  // namespace symdoctor::query
