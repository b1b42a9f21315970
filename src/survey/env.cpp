#include "symdoctor/survey/env.h"

#include <algorithm>

#include "env_copies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/intake/target.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::survey {

using Python = std::shared_ptr<const python::Interpreter>;

namespace {

using intake::Request;

bool is_in_a_site(const Request& request, const Python& python, const Copy& copy) {
  return std::any_of(python->site_folders.begin(), python->site_folders.end(),
                     [&](const std::string& site) { return is_under(copy.file.path, request.disk().real_path(site)); });
}

// Version numbers only suggest a conflict. Resolving what is installed proves one, and shows which copies are used.
Report diagnose_imports(const Request& request, const Python& python, const std::vector<Copy>& copies) {
  std::vector<intake::Target> targets;
  for (const Copy& copy : copies) {
    const bool is_module = copy.is_first && !copy.plan->module.empty();
    if (is_module || (python && copy.plan->is_diagnosed && is_in_a_site(request, python, copy))) {
      if (Result<intake::Target> target = is_module ? intake::module_target(request, python, copy.plan->module)
                                                    : intake::file_target(request, python, copy.path)) {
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

rules::Fields facts_of(const Request& request, const Copy& copy) {
  rules::Fields fields = copy.fields;
  fields["path"] = copy.file.path;
  fields["reach"] = copy.reach;
  fields["first"] = copy.is_first ? "true" : "false";
  fields["other-entries"] = library_path_without(request, request.disk().real_path(std::string(dir_name(copy.path))));
  return fields;
}

rules::Facts machine_facts(const Request& request, const Python& python, const std::vector<Copy>& copies) {
  const packages::Whereabouts where = intake::whereabouts(request, python.get());
  std::vector<std::string> places = python ? python->search_path : std::vector<std::string>();
  if (python) {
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
      rules::add_component_facts(facts.components, copy.plan->id, facts_of(request, copy), false);
    }
  }
  return facts;
}

std::vector<Finding> conflicts_by_rule(const Request& request, const Python& python, const std::vector<Copy>& copies) {
  const rules::Facts machine = machine_facts(request, python, copies);
  std::vector<Finding> findings;
  for (const Copy& copy : copies) {
    if (!copy.is_first && !copy.plan->module.empty()) {  // It is never imported.
      continue;
    }
    rules::Facts facts = machine;
    facts.package = copy.file.package;
    rules::add_component_facts(facts.components, copy.plan->id, facts_of(request, copy), true);
    if (const std::optional<rules::Advice> advice = rules::advise(request.rules, facts)) {
      findings.push_back({.rule = advice->rule,
                          .cause = advice->cause,
                          .severity = advice->severity,
                          .confidence = advice->confidence,
                          .title = advice->title,
                          .explanation = advice->explanation,
                          .evidence = {{"found", copy.path, copy.file.package ? describe(*copy.file.package) : ""}},
                          .culprit = copy.file,
                          .fixes = advice->fixes,
                          .avoid = advice->avoid,
                          .references = advice->references});
    }
  }
  return findings;
}

bool is_blamed(const Package& package, const std::vector<Finding>& findings) {
  return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::error && finding.culprit.package &&
           finding.culprit.package->name == package.name;
  });
}

// A note, because people override a pin on purpose and it often works.
Finding unmet_requirement(const Request& request, const Python& python, const Package& needer, const Requirement& need,
                          const OwnedFile& provider) {
  const packages::Installer installer =
      packages::installer_of(request.files(), intake::whereabouts(request, python.get()), *provider.package);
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

void add_unmet_requirements(const Request& request, const Python& python, const std::vector<Copy>& copies,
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

}  // namespace

Result<EnvReport> survey_env(const Request& request) {
  const Result<Python> chosen = intake::chosen_python(request);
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
  append(findings, conflicts_by_rule(request, python, copies));
  add_unmet_requirements(request, python, copies, findings);
  for (Finding& suspicion : suspect_variables(request, python.get(), copies)) {
    const auto proves_it = [&](const Finding& proven) {
      return proven.cause == Cause::shadowed && proven.severity < Severity::note &&
             is_under(proven.culprit.path, suspicion.culprit.path);
    };
    if (first_where(findings, proves_it) == nullptr) {
      findings.push_back(std::move(suspicion));
    }
  }
  append(findings, diagnosis::damaged_records(request.records));
  rank(findings);

  for (const rules::ComponentPlan& plan : plans) {
    const std::size_t before = env.components.size();
    for (const Copy& copy : copies) {
      if (copy.plan == &plan) {
        env.components.push_back(row_of(request, copy, imports));
      }
    }
    if (plan.is_expected && env.components.size() == before) {
      env.components.push_back({.id = plan.id, .name = plan.name.empty() ? plan.id : plan.name});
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

}  // namespace symdoctor::survey
