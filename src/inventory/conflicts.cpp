#include <span>
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/components.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::inventory {
namespace {

rules::Fields fields_for_rules(const System& system, const Copy& copy) {
  rules::Fields fields = copy.fields;
  fields["path"] = copy.file.path;
  fields["reach"] = copy.reach;
  fields["first"] = copy.is_first ? "true" : "false";
  fields["other-entries"] =
      inventory::library_path_without(system, system.disk().real_path(std::string(dir_name(copy.path))));
  return fields;
}

rules::Facts machine_facts(const System& system, const python::Interpreter* python, const std::vector<Copy>& copies) {
  const packages::InstallContext where = system.install_context(python);
  std::vector<std::string> places = python != nullptr ? python->search_path : std::vector<std::string>();
  if (python != nullptr) {
    places.push_back(python->prefix);
  }
  rules::Facts facts{
      .is_seen = true,
      .installed = [&system, places](std::string_view name) { return system.records.find(name, places); },
      .installers = packages::installers_at(system.files(), where),
      .installer_of =
          [&system, where](const Package& package) { return packages::installer_of(system.files(), where, package); }};
  for (const Copy& copy : copies) {
    if (copy.is_first) {
      rules::add_component_facts(facts.components, copy.plan->id, fields_for_rules(system, copy), false);
    }
  }
  return facts;
}

}  // namespace

std::vector<Copy> imported_copies(const System& system, const python::Interpreter& python,
                                  const std::vector<rules::ComponentPlan>& plans,
                                  const std::vector<python::ImportedPackage>& packages) {
  std::vector<Copy> copies;
  for (const rules::ComponentPlan& plan : plans) {
    const std::optional<python::Module> module =
        first_where(packages, [&](const auto& one) { return one.name == plan.module; })
            ? python::find_module(python, plan.module)
            : std::nullopt;
    if (module && !module->folders.empty()) {
      copies.push_back({.plan = &plan, .path = module->folders.front(), .is_first = true});
    }
  }
  for (const rules::ComponentPlan& plan : plans) {
    for (const std::string& glob :
         system.has_given_driver&& plan.is_expected ? plan.files : std::vector<std::string>()) {
      copies.resize(copies.size() + (system.files().is_file(glob) ? 1 : 0),
                    {.plan = &plan, .path = glob, .is_first = true});
    }
  }
  // One alone conflicts with nothing, which spares reading its records.
  for (Copy& copy : copies.size() > 1 ? std::span(copies) : std::span<Copy>()) {
    copy.distribution = system.owned(copy.path + "/__init__.py").package;
    copy.file = {system.disk().real_path(copy.path), copy.distribution};
    copy.fields = read_fields(system, &python, copy);
  }
  return copies;
}

Conflicts conflicts_among(const System& system, const python::Interpreter* python, const std::vector<Copy>& copies) {
  const rules::Facts machine = machine_facts(system, python, copies);
  Conflicts conflicts;
  for (const Copy& copy : copies) {
    // The one is never imported, and the other is not on the machine that is meant.
    if ((!copy.is_first && !copy.plan->module.empty()) || (system.has_given_driver && copy.reach != "LD_LIBRARY_PATH" &&
                                                           rules::driver_of(system.rules, base_name(copy.path)))) {
      continue;
    }
    rules::Facts facts = machine;
    facts.package = copy.file.package;
    rules::add_component_facts(facts.components, copy.plan->id, fields_for_rules(system, copy), true);
    if (std::optional<rules::Advice> advice = rules::advise(system.rules, facts)) {
      // Whoever names a driver means to use the GPU.
      advice->severity =
          system.has_given_driver && advice->severity == Severity::warning ? Severity::error : advice->severity;
      conflicts.emplace_back(&copy, std::move(*advice));
    }
  }
  return conflicts;
}

Evidence found_row(const Copy& copy) {
  return {"found", copy.path, copy.file.package ? describe(*copy.file.package) : ""};
}

std::string library_path_without(const System& system, const std::string& folder) {
  std::vector<std::string_view> entries = split(value_of(system.launch.environment, "LD_LIBRARY_PATH"), ":;");
  std::erase_if(entries, [&](std::string_view entry) {
    return system.disk().real_path(join_path(system.launch.cwd, entry)) == folder;
  });
  return join({entries.begin(), entries.end()}, ":");
}

}  // namespace symdoctor::inventory
