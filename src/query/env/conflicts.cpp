// What the versions and the variables suggest, short of resolving anything.

#include <fmt/format.h>

#include <algorithm>

#include "copies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {
namespace {

using target::Request;

rules::Fields fields_for_rules(const Request& request, const Copy& copy) {
  rules::Fields fields = copy.fields;
  fields["path"] = copy.file.path;
  fields["reach"] = copy.reach;
  fields["first"] = copy.is_first ? "true" : "false";
  fields["other-entries"] = library_path_without(request, request.disk().real_path(std::string(dir_name(copy.path))));
  return fields;
}

rules::Facts machine_facts(const Request& request, const python::Interpreter* python, const std::vector<Copy>& copies) {
  const packages::InstallContext where = target::install_context(request, python);
  std::vector<std::string> places = python != nullptr ? python->search_path : std::vector<std::string>();
  if (python != nullptr) {
    places.push_back(python->prefix);
  }
  rules::Facts facts{
      .is_seen = true,
      .installed = [&request, places](std::string_view name) { return request.records.find(name, places); },
      .installers = packages::installers_at(request.files(), where),
      .installer_of = [&request, where](
                          const Package& package) { return packages::installer_of(request.files(), where, package); }};
  for (const Copy& copy : copies) {
    if (copy.is_first) {
      rules::add_component_facts(facts.components, copy.plan->id, fields_for_rules(request, copy), false);
    }
  }
  return facts;
}

std::vector<Finding> conflicts_by_rule(const Request& request, const python::Interpreter* python,
                                       const std::vector<Copy>& copies) {
  const rules::Facts machine = machine_facts(request, python, copies);
  std::vector<Finding> findings;
  for (const Copy& copy : copies) {
    if (!copy.is_first && !copy.plan->module.empty()) {  // It is never imported.
      continue;
    }
    rules::Facts facts = machine;
    facts.package = copy.file.package;
    rules::add_component_facts(facts.components, copy.plan->id, fields_for_rules(request, copy), true);
    if (const std::optional<rules::Advice> advice = rules::advise(request.rules, facts)) {
      Finding& finding = findings.emplace_back(rules::finding_of(*advice));
      finding.evidence = {{"found", copy.path, copy.file.package ? describe(*copy.file.package) : ""}};
      finding.culprit = copy.file;
    }
  }
  return findings;
}

bool is_blamed(const Package& package, const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.is_error() && finding.culprit.package && finding.culprit.package->name == package.name;
  });
}

// A note, because people override a pin on purpose and it often works.
Finding unmet_requirement(const Request& request, const python::Interpreter* python, const Package& needer,
                          const Requirement& need, const OwnedFile& provider) {
  const packages::Installer installer =
      packages::installer_of(request.files(), target::install_context(request, python), *provider.package);
  const std::string spec = need.name + (is_digit(need.constraint.front()) ? "==" : "") + need.constraint;
  Finding finding{.rule = general_rule(Cause::unmet_requirement),
                  .cause = Cause::unmet_requirement,
                  .severity = Severity::note,
                  .title = fmt::format("{} {} asks for `{}`, and {} is installed", needer.name, needer.version, spec,
                                       provider.package->version),
                  .explanation = "The two were not released to go together. That may still work.",
                  .culprit = provider};
  // A framework is chosen with care, and a plain install of it would lose its CUDA build.
  if (!provider.package->is_self_built && is_library_name(base_name(provider.path))) {
    finding.fixes.push_back({.id = "required-version",
                             .kind = FixKind::package,
                             .summary = fmt::format("install the {} that {} asks for", need.name, needer.name),
                             .command = packages::spell(installer, {.specs = {spec}}),
                             .status = FixStatus::likely});
  }
  return finding;
}

void add_unmet_requirements(const Request& request, const python::Interpreter* python, const std::vector<Copy>& copies,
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
        findings.push_back(unmet_requirement(request, python, *needer, need, other->file));
      }
    }
  }
}

}  // namespace

void add_conflicts(const Request& request, const python::Interpreter* python, const std::vector<Copy>& copies,
                   std::vector<Finding>& findings) {
  append(findings, conflicts_by_rule(request, python, copies));
  add_unmet_requirements(request, python, copies, findings);
  for (Finding& suspicion : suspect_variables(request, python, copies)) {
    const auto proves_it = [&](const Finding& proven) {
      return proven.cause == Cause::shadowed && proven.severity < Severity::note &&
             is_under(proven.culprit.path, suspicion.culprit.path);
    };
    if (first_where(findings, proves_it) == nullptr) {
      findings.push_back(std::move(suspicion));
    }
  }
}

}  // namespace symdoctor::query
