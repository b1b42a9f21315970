#include "symdoctor/run/check.h"

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/explain/explain.h"
#include "symdoctor/rules/messages.h"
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

Report explained(const System& system, const target::LaunchPlan& plan, const LoadCheck& check) {
  paste::PasteReader reader(rules::message_patterns(system.rules));
  reader.feed(check.output);
  target::Target asked{.python = plan.python ? plan.python->executable : "", .before = plan.target.before};
  Report report = explain::explain(system, asked, reader.finish()).value_or(Explanation()).report;
  report.targets.clear();
  if (!has_error(report.findings)) {
    report.findings.push_back(bare_failure(check));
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
