#include "symdoctor/query/env.h"

#include <algorithm>

#include "copies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

using target::Python;

namespace {

using target::Request;

bool is_in_a_site(const Request& request, const Python& python, const Copy& copy) {
  return std::any_of(python->site_folders.begin(), python->site_folders.end(),
                     [&](const std::string& site) { return is_under(copy.file.path, request.disk().real_path(site)); });
}

// Version numbers only suggest a conflict. Resolving what is installed proves one, and shows which copies are used.
Report diagnose_imports(const Request& request, const Python& python, const std::vector<Copy>& copies) {
  std::vector<target::LaunchPlan> targets;
  for (const Copy& copy : copies) {
    const bool is_module = copy.is_first && !copy.plan->module.empty();
    if (is_module || (python && copy.plan->is_diagnosed && is_in_a_site(request, python, copy))) {
      if (Result<target::LaunchPlan> target = is_module ? target::module_target(request, python, copy.plan->module)
                                                        : target::file_target(request, python, copy.path)) {
        targets.push_back(std::move(*target));
      }
    }
  }
  Report report = targets.empty() ? Report() : diagnosis::diagnose(request, targets, {.objects = true});
  // What a diagnosis merely warns of does not stop an import, and its notes are about files that no import needs.
  std::erase_if(report.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  for (Finding& finding : report.findings) {
    finding.severity = finding.severity == Severity::warning ? Severity::note : finding.severity;
  }
  return report;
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

Component row_of(const Request& request, const Copy& copy, const Report& imports) {
  const rules::ComponentPlan& plan = *copy.plan;
  const bool is_beside_others = !plan.libraries.empty() || !plan.programs.empty();
  Component row{.id = plan.id,
                .name = !plan.name.empty()  ? plan.name
                        : copy.distribution ? normal_package_name(copy.distribution->name)
                                            : plan.module,
                .version = std::string(value_of(copy.fields, "version")),
                .file = copy.file,
                .folder = is_beside_others ? request.disk().real_path(std::string(dir_name(copy.path))) : copy.path};
  for (const std::string& text : plan.details) {
    row.details.push_back(rules::fill_from(request.rules, text, copy.fields).value_or(""));
  }
  if (const std::optional<Package>& package = copy.file.package; package && package->is_self_built) {
    row.details.emplace_back(package->is_editable ? "editable" : "self-built");
  }
  if (!plan.libraries.empty() && request.disk().elf_file(copy.path) == nullptr) {
    row.details.emplace_back("not a loadable library");
  }
  if (!plan.programs.empty() && request.files().read_or_empty(copy.path).bytes.starts_with("#!")) {
    row.details.emplace_back("a script");
  }
  // A variable's name is in capitals.
  row.details.push_back(copy.reach != lower(copy.reach) ? "through " + copy.reach : "");
  row.details.push_back(use_of(copy, imports));
  std::erase(row.details, "");
  row.is_aside = !plan.libraries.empty() && copy.reach != "environment" && row.details.empty();
  return row;
}

std::vector<Component> rows_for(const Request& request, const rules::ComponentPlan& plan,
                                const std::vector<Copy>& copies, const Report& imports) {
  std::vector<Component> rows;
  for (const Copy& copy : copies) {
    if (copy.plan == &plan) {
      rows.push_back(row_of(request, copy, imports));
    }
  }
  if (plan.is_expected && rows.empty()) {
    rows.push_back({.id = plan.id, .name = plan.name.empty() ? plan.id : plan.name});
  }
  return rows;
}

}  // namespace

Result<EnvReport> survey_env(const Request& request) {
  const Result<Python> chosen = target::chosen_python(request);
  if (!chosen) {
    return pass_on(chosen);
  }
  const Python& python = *chosen;
  const std::vector<rules::ComponentPlan> plans = rules::components(request.rules);
  std::vector<Copy> copies = find_copies(request, python.get(), plans);
  for (Copy& copy : copies) {
    copy.fields = read_fields(request, python.get(), copy);
  }
  const Report imports = diagnose_imports(request, python, copies);

  EnvReport env{.report = {.launch = diagnosis::summarize_launch(request, python.get()),
                           .assumptions = imports.assumptions,
                           .findings = imports.findings}};
  std::vector<Finding>& findings = env.report.findings;
  add_conflicts(request, python.get(), copies, findings);
  append(findings, diagnosis::damaged_records(request.records));
  rank(findings);

  for (const rules::ComponentPlan& plan : plans) {
    append(env.components, rows_for(request, plan, copies, imports));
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
