#include "symdoctor/query/env.h"

#include <algorithm>

#include "env/conflicts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

namespace {

bool is_in_a_site(const System& system, const Python& python, const Copy& copy) {
  return std::any_of(python->site_folders.begin(), python->site_folders.end(),
                     [&](const std::string& site) { return is_under(copy.file.path, system.disk().real_path(site)); });
}

// Version numbers only suggest a conflict. Resolving what is installed proves one, and shows which copies are used.
Report diagnose_imports(const System& system, const target::Target& asked, const Python& python,
                        const std::vector<Copy>& copies) {
  std::vector<target::LaunchPlan> targets;
  for (const Copy& copy : copies) {
    const bool is_module = copy.is_first && !copy.plan->module.empty();
    if (is_module || (python && copy.plan->is_diagnosed && is_in_a_site(system, python, copy))) {
      if (Result<target::LaunchPlan> target = is_module
                                                  ? target::module_target(system, asked, python, copy.plan->module)
                                                  : target::file_target(system, asked, python, copy.path)) {
        targets.push_back(std::move(*target));
      }
    }
  }
  // What a diagnosis merely warns of does not stop an import, and its notes are about files that no import needs.
  const auto policy = [](const Finding& finding) {
    return finding.severity == Severity::note
               ? std::nullopt
               : std::optional(diagnosis::Grade{finding.is_error() ? Severity::error : Severity::note});
  };
  return targets.empty() ? Report() : diagnosis::diagnose(system, targets, {.objects = true, .policy = policy});
}

// How this copy figures in the imports that were resolved.
std::string use_of(const Copy& copy, const Report& imports) {
  for (const TargetReport& target : imports.targets) {
    if (!copy.plan->module.empty() && target.module == copy.plan->module) {
      return !copy.is_first                           ? "hidden by the one above"
             : target.verdict == Verdict::fails       ? "import fails"
             : target.verdict == Verdict::fails_later ? "fails on use"
                                                      : "";
    }
    const auto is_it = [&](const ObjectSummary& object) { return object.file.path == copy.file.path; };
    if (!copy.plan->libraries.empty() && !target.module.empty() && target.objects &&
        first_where(*target.objects, is_it) != nullptr) {
      return "loaded by " + target.module;
    }
  }
  return "";
}

Component row_of(const System& system, const Copy& copy, const Report& imports) {
  const rules::ComponentPlan& plan = *copy.plan;
  const bool is_beside_others = !plan.libraries.empty() || !plan.programs.empty();
  Component row{.id = plan.id,
                .name = !plan.name.empty()  ? plan.name
                        : copy.distribution ? normal_package_name(copy.distribution->name)
                                            : plan.module,
                .version = std::string(value_of(copy.fields, "version")),
                .file = copy.file,
                .folder = is_beside_others ? system.disk().real_path(std::string(dir_name(copy.path))) : copy.path};
  for (const std::string& text : plan.details) {
    row.details.push_back(rules::fill_from(system.rules, text, copy.fields).value_or(""));
  }
  if (const std::optional<Package>& package = copy.file.package; package && package->is_self_built) {
    row.details.emplace_back(package->is_editable ? "editable" : "self-built");
  }
  if (!plan.libraries.empty() && system.disk().elf_file(copy.path) == nullptr) {
    row.details.emplace_back("not a loadable library");
  }
  if (!plan.programs.empty() && system.files().read_or_empty(copy.path).bytes.starts_with("#!")) {
    row.details.emplace_back("a script");
  }
  // A variable's name is in capitals.
  row.details.push_back(copy.reach != lower(copy.reach) ? "through " + copy.reach : "");
  row.details.push_back(use_of(copy, imports));
  std::erase(row.details, "");
  row.is_aside = !plan.libraries.empty() && copy.reach != "environment" && row.details.empty();
  return row;
}

std::vector<Component> rows_for(const System& system, const rules::ComponentPlan& plan, const std::vector<Copy>& copies,
                                const Report& imports) {
  std::vector<Component> rows;
  for (const Copy& copy : copies) {
    if (copy.plan == &plan) {
      rows.push_back(row_of(system, copy, imports));
    }
  }
  if (plan.is_expected && rows.empty()) {
    rows.push_back({.id = plan.id, .name = plan.name.empty() ? plan.id : plan.name});
  }
  return rows;
}

}  // namespace

Result<EnvReport> survey_env(const System& system, const target::Target& asked) {
  const Result<Python> chosen = system.chosen_python(asked.python);
  if (!chosen) {
    return pass_on(chosen);
  }
  const Python& python = *chosen;
  const std::vector<rules::ComponentPlan> plans = rules::components(system.rules);
  std::vector<Copy> copies = inventory::find_copies(system, python.get(), plans);
  for (Copy& copy : copies) {
    copy.fields = inventory::read_fields(system, python.get(), copy);
  }
  const Report imports = diagnose_imports(system, asked, python, copies);

  EnvReport env{.report = {.launch = diagnosis::summarize_launch(system, python.get()),
                           .assumptions = imports.assumptions,
                           .findings = imports.findings}};
  std::vector<Finding>& findings = env.report.findings;
  add_conflicts(system, python.get(), copies, findings);
  append(findings, diagnosis::damaged_records(system.records));
  rank(findings);

  for (const rules::ComponentPlan& plan : plans) {
    append(env.components, rows_for(system, plan, copies, imports));
  }
  if (python) {
    const std::string* site =
        first_where(python->site_folders, [&](const std::string& each) { return is_under(each, python->prefix); });
    env.prefix = python->prefix;
    env.site = site != nullptr ? *site : "";
    env.chosen_by = python->chosen_by;
  }
  return env;
}

}  // namespace symdoctor::query
