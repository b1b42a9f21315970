#include "symdoctor/query/env.h"

#include <map>
#include <span>
#include "env/conflicts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/scan/scan.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

namespace {

constexpr std::size_t k_most_details = 3;

// Which import loads each file, by its real path.
using Users = std::map<std::string, std::string>;

Users users_of(const System& system, const target::Target& asked, const Python& python,
               const std::vector<Copy>& copies) {
  Users users;
  for (const Copy& copy : copies) {
    const std::string& module = copy.plan->module;
    if (const auto plan =
            copy.is_first && !module.empty() ? target::module_target(system, asked, python, module) : failure("")) {
      const loader::LinkMap map = target::resolve(system.rules, plan->launch);
      for (const loader::ObjectId id : map.order) {
        users.try_emplace(loader::real_path(map, id), module);
      }
    }
  }
  return users;
}

// Of a scan, what bears on the verdict.
Scan scan_of(const System& system, const target::Target& asked, const Python& python) {
  Scan scan = python
                  ? scan::scan(system, {.python = python->executable, .host = asked.host, .before = asked.before}, {})
                        .value_or(Scan())
                  : Scan();
  std::erase_if(scan.report.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  return scan;
}

// The files, with their packages, that the errors and warnings are about.
std::vector<OwnedFile> involved_in(const std::vector<Finding>& findings) {
  std::vector<OwnedFile> files;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::note || finding.cause == Cause::unmet_requirement) {
      files.push_back(finding.culprit);
      append(files, finding.objects);
    }
  }
  return files;
}

// Shows their rows, and adds one for each package that has none.
void add_involved(const std::vector<OwnedFile>& files, std::vector<Component>& rows) {
  constexpr std::size_t k_most_added = 10;
  const std::size_t most = rows.size() + k_most_added;
  for (const OwnedFile& file : files) {
    bool is_listed = !file.package;
    for (Component& row : rows) {
      const std::optional<Package>& package = row.file.package;
      if (row.file.path == file.path ? !file.path.empty()
                                     : package && file.package && package->name == file.package->name &&
                                           package->place == file.package->place) {
        row.is_aside = false;
        is_listed = true;
      }
    }
    if (!is_listed && rows.size() < most) {
      const Package& package = *file.package;
      const std::string place = package.place.empty() ? std::string(dir_name(file.path)) : package.place;
      rows.push_back({"involved", package.name, package.version, {place, package}, place});
    }
  }
}

// How this copy figures in the imports.
std::string use_of(const Copy& copy, const Report& scanned, const Users& users) {
  if (const auto user = users.find(copy.file.path); user != users.end() && !copy.plan->libraries.empty()) {
    return "loaded by " + user->second;
  }
  const TargetReport* target =
      first_where(scanned.targets, [&](const TargetReport& one) { return one.module == copy.plan->module; });
  return copy.plan->module.empty()                                      ? ""
         : !copy.is_first                                               ? "hidden by the one above"
         : target != nullptr && target->verdict == Verdict::fails       ? "import fails"
         : target != nullptr && target->verdict == Verdict::fails_later ? "fails on use"
                                                                        : "";
}

Component row_of(const System& system, const Copy& copy, const Report& scanned, const Users& users) {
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
  row.details.push_back(use_of(copy, scanned, users));
  std::erase(row.details, "");
  const bool is_used = copy.reach == "environment" || copy.reach != lower(copy.reach) || users.contains(copy.file.path);
  row.is_aside = plan.is_minor || (!plan.libraries.empty() && !is_used && !plan.is_expected);
  return row;
}

std::vector<Component> rows_for(const System& system, const rules::ComponentPlan& plan, const std::vector<Copy>& copies,
                                const Report& scanned, const Users& users) {
  std::vector<Component> rows;
  for (const Copy& copy : copies) {
    if (copy.plan == &plan) {
      rows.push_back(row_of(system, copy, scanned, users));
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
  const Scan scan = scan_of(system, asked, python);
  const Users users = users_of(system, asked, python, copies);

  EnvReport env{
      .report = {.launch = diagnosis::summarize_launch(system, python.get()), .findings = scan.report.findings},
      .file_count = scan.file_count};
  std::vector<Finding>& findings = env.report.findings;
  add_conflicts(system, python.get(), copies, findings);
  append(findings, diagnosis::damaged_records(system.records));
  rank(findings);

  for (const rules::ComponentPlan& plan : plans) {
    append(env.components, rows_for(system, plan, copies, scan.report, users));
  }
  add_involved(involved_in(findings), env.components);
  for (const Finding& finding : findings) {
    for (Component& row : finding.cause == Cause::unmet_requirement && finding.culprit.package &&
                                  !finding.objects.empty() && finding.objects.front().package
                              ? std::span(env.components)
                              : std::span<Component>()) {
      if (row.file.package && row.file.package->name == finding.culprit.package->name &&
          row.details.size() < k_most_details) {
        row.details.push_back("not the version that " + finding.objects.front().package->name + " needs");
      }
    }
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
