#include "symdoctor/run/check.h"

#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/explain/explain.h"
#include "symdoctor/inventory/pins.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/target/check.h"

namespace symdoctor::run {
namespace {

Finding bare_failure(const LoadCheck& check) {
  constexpr std::size_t k_most_lines = 12;
  Finding finding =
      general_finding(Cause::unexplained, Severity::error,
                      fmt::format("the real import of `{}` fails: {:.300}", base_name(check.target), check.error),
                      "The native libraries resolve, so the cause is in code that runs.");
  finding.rule = "general/import-fails";
  finding.objects = {{check.target}};
  const std::vector<std::string_view> lines = fields(check.output, "\n");
  for (std::size_t at = lines.size() - std::min(lines.size(), k_most_lines); at < lines.size(); ++at) {
    finding.evidence.push_back({finding.evidence.empty() ? "printed" : "", std::string(lines[at])});
  }
  return finding;
}

// One package asks another for a name that is not there, though their pins agree. Only trying tells which to move.
void name_both_sides(const System& system, const target::LaunchPlan& plan, const paste::PythonFailure& failure,
                     Finding& finding) {
  if (!plan.python || failure.modules.empty() ||
      !any_glob_matches(
          {"ImportError: cannot import name*", "AttributeError: module*", "ModuleNotFoundError: No module named '*.*"},
          failure.exception)) {
    return;
  }
  OwnedFile provider;
  for (const std::string& name : failure.modules) {
    if (const std::optional<python::Module> asked = python::find_module(*plan.python, name.substr(0, name.find('.')))) {
      provider = system.owned(asked->file);
    }
  }
  for (auto file = failure.files.rbegin(); file != failure.files.rend() && provider.package; ++file) {
    if (const OwnedFile user = system.owned(*file);
        user.package && contains(*file, "-packages/") && user.package->name != provider.package->name) {
      finding.cause = Cause::provider_lacks_it;
      finding.explanation = fmt::format("{} uses a name that {} does not have. Another version of one of them may fit.",
                                        name_and_version(*user.package), name_and_version(*provider.package));
      finding.objects = {user};
      finding.culprit = provider;
      finding.fixes = {advice("try-releases", "have other versions tried, with a way back",
                              shell_command({"symdoctor", "fix", plan.module.empty() ? plan.path : plan.module,
                                             "--install", "--apply", "--python", plan.python->prefix}))};
      return;
    }
  }
}

// The record of an editable install lists none of its files, so only a failure shows that a built one is gone.
void offer_rebuild(const System& system, const target::LaunchPlan& plan, const paste::PythonFailure& failure,
                   Finding& finding) {
  if (!plan.python || failure.files.empty() ||
      !any_glob_matches({"ModuleNotFoundError: No module named '*.*", "ImportError: cannot import name '_*"},
                        failure.exception)) {
    return;
  }
  const std::string top = python::position_of(*plan.python, failure.files.back()).module;
  for (const Package& package : inventory::all_installed(system, plan.python.get())) {
    if (package.is_editable && contains(package.place, "-packages") && is_under(failure.files.back(), package.source) &&
        contains(failure.exception, "'" + top.substr(0, top.find('.')))) {
      finding.explanation = fmt::format(
          "{} runs from {}, where that module is missing. A compiled one is gone after a clean, until the next build.",
          package.name, package.source);
      finding.culprit = {"", package};
      finding.fixes = {
          package_fix("rebuild", fmt::format("build {} again", package.name),
                      packages::installer_of(system.files(), system.install_context(plan.python.get()), package),
                      {.action = PackageRequest::Action::rebuild, .specs = {package.source}, .options = {"-e"}})};
    }
  }
}

Report explained(const System& system, const target::LaunchPlan& plan, const LoadCheck& check) {
  paste::PasteReader reader(rules::message_patterns(system.rules));
  reader.feed(check.output);
  target::Target asked{.python = plan.python ? plan.python->executable : "", .before = plan.target.before};
  const paste::Paste paste = reader.finish();
  Report report = explain::explain(system, asked, paste).value_or(Explanation()).report;
  report.targets.clear();
  if (!has_error(report.findings)) {
    Finding& finding = report.findings.emplace_back(bare_failure(check));
    name_both_sides(system, plan, paste.failure, finding);
    offer_rebuild(system, plan, paste.failure, finding);
  }
  return report;
}

}  // namespace

Result<void> check_targets(const System& system, const std::vector<target::LaunchPlan>& targets, Report& report) {
  if (!system.root.empty() || (!targets.empty() && targets.front().target.process)) {
    return failure("--check starts the target here, so it does not go with --root or --pid");
  }
  add_checks(system, targets, target::check_loading(targets), report);
  return {};
}

void add_checks(const System& system, const std::vector<target::LaunchPlan>& targets,
                const std::vector<LoadCheck>& checks, Report& report) {
  for (std::size_t at = 0; at < checks.size(); ++at) {
    const bool is_explained = report.targets[at].verdict > Verdict::unknown;
    if (!checks[at].loads && !is_explained) {
      diagnosis::merge(report, explained(system, targets[at], checks[at]));
    }
    TargetReport& target = report.targets[at];
    target.was_started = true;
    // What imports may still fail on use, as the model says.
    target.verdict = !checks[at].loads ? Verdict::fails : is_explained ? Verdict::fails_later : Verdict::loads;
    target.loader_error = checks[at].loads ? target.loader_error : checks[at].error;
  }
  rank(report.findings);
}

}  // namespace symdoctor::run
