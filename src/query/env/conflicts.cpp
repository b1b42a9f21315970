// What the versions and the variables suggest, short of resolving anything.

#include <fmt/format.h>

#include <algorithm>

#include "env/conflicts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {
namespace {

bool is_blamed(const Package& package, const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.is_error() && finding.culprit.package && finding.culprit.package->name == package.name;
  });
}

// A note, because people override a pin on purpose and it often works.
Finding unmet_requirement(const System& system, const python::Interpreter* python, const Package& needer,
                          const Requirement& need, const OwnedFile& provider) {
  const Installer installer = packages::installer_of(system.files(), system.install_context(python), *provider.package);
  const std::string spec = spec_of(need);
  Finding finding{.rule = general_rule(Cause::unmet_requirement),
                  .cause = Cause::unmet_requirement,
                  .severity = Severity::note,
                  .title = fmt::format("{} {} asks for `{}`, and {} is installed", needer.name, needer.version, spec,
                                       provider.package->version),
                  .explanation = "The two were not released to go together. That may still work.",
                  .culprit = provider};
  // A framework is chosen with care, and a plain install of it would lose its CUDA build.
  if (!provider.package->is_self_built && is_library_name(base_name(provider.path))) {
    finding.fixes.push_back(package_fix("required-version",
                                        fmt::format("install the {} that {} asks for", need.name, needer.name),
                                        installer, {.specs = {spec}}));
  }
  return finding;
}

void add_unmet_requirements(const System& system, const python::Interpreter* python, const std::vector<Copy>& copies,
                            std::vector<Finding>& findings) {
  for (const Copy& copy : copies) {
    const std::optional<Package>& needer = copy.file.package;
    if (!copy.is_first || !needer || is_blamed(*needer, findings)) {
      continue;
    }
    std::vector<const Copy*> named;  // conda may state one bound twice.
    for (const Requirement& need : needer->requirements) {
      const Copy* other = first_where(copies, [&](const Copy& each) {
        return each.file.package && each.file.package->place == needer->place &&
               normal_package_name(each.file.package->name) == normal_package_name(need.name);
      });
      if (other != nullptr && !is_in(named, other) && !satisfies(other->file.package->version, need.constraint) &&
          !is_blamed(*other->file.package, findings)) {
        named.push_back(other);
        findings.push_back(unmet_requirement(system, python, *needer, need, other->file));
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
    if (first_where(findings, is_it) == nullptr) {
      Finding& finding = findings.emplace_back(rules::finding_of(said));
      finding.evidence = {inventory::found_row(*copy)};
      finding.culprit = copy->file;
    }
  }
  add_unmet_requirements(system, python, copies, findings);
  for (Finding& suspicion : suspect_variables(system, python, copies)) {
    const auto proves_it = [&](const Finding& proven) {
      const bool is_of_a_preload = !proven.misses.empty() && proven.misses.front().object == "LD_PRELOAD";
      return is_of_a_preload ? proven.cause == suspicion.cause && proven.severity == suspicion.severity
                             : proven.cause == Cause::shadowed && proven.severity < Severity::note &&
                                   is_under(proven.culprit.path, suspicion.culprit.path);
    };
    if (first_where(findings, proves_it) == nullptr) {
      findings.push_back(std::move(suspicion));
    }
  }
}

}  // namespace symdoctor::query
