#include "symdoctor/explain/explain.h"

#include <algorithm>

#include "failed_import.h"
#include "seen.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::explain {
namespace {

// In the order of the text.
Explanation quoting(const paste::Paste& paste, const std::vector<ErrorGroup>& groups,
                    const std::vector<const paste::PastedError*>& reproduced) {
  Explanation explanation{.left_out = paste.left_out, .is_blank = paste.bytes == 0};
  for (const paste::PastedError& error : paste.errors) {
    // Several globs may have fitted one message.
    const auto speaks_for_it = [&](const ErrorGroup& group) { return group.errors.front() == &error; };
    if (error.kind != paste::MessageKind::hint || any_of(groups, speaks_for_it)) {
      explanation.errors.push_back(
          {error.miss, error.line, error.count, error.is_cut_short, is_in(reproduced, &error)});
    }
  }
  return explanation;
}

}  // namespace

Explanation explain_text(const rules::RuleSet& rules, const paste::Paste& paste) {
  const std::vector<ErrorGroup> groups = group_errors(rules, paste);
  Explanation explanation = quoting(paste, groups, {});
  for (const ErrorGroup& group : groups) {
    explanation.report.findings.push_back(finding_of(group));
  }
  return explanation;
}

Finding explain_miss(const rules::RuleSet& rules, const Miss& miss) {
  const paste::Paste paste{.errors = {{.miss = miss}}};
  Finding finding = finding_of(group_errors(rules, paste).front());
  finding.evidence.back() = {"read from", "the loader's message", ""};
  std::erase_if(finding.fixes, [](const Fix& fix) { return fix.id == k_check_there; });
  return finding;
}

Result<Explanation> explain(const System& system, const target::Target& asked, const paste::Paste& paste) {
  constexpr std::size_t k_most_tried = 8;
  if (const auto python = asked.python.empty() ? nullptr : system.chosen_python(asked.python); !python) {
    return pass_on(python);
  }
  std::vector<ErrorGroup> groups = group_errors(system.rules, paste);
  Report report{.launch = diagnosis::summarize_launch(system, nullptr)};
  std::vector<Finding> proven;
  std::vector<const paste::PastedError*> reproduced;
  std::vector<const ErrorGroup*> unseen;
  std::size_t tried = 0;
  for (ErrorGroup& group : groups) {
    if (any_of(proven, [&](const Finding& finding) { return reproduces(finding, group); })) {
      append(reproduced, group.errors);
    } else if (std::optional<Report> one = ++tried <= k_most_tried ? reproduce(system, asked, group) : std::nullopt) {
      // The model may take the open for an optional one. The text shows that it was not.
      const auto policy = [&group](const Finding& finding) {
        const Severity severity =
            reproduces(finding, group) ? std::min(finding.severity, group.finding.severity) : finding.severity;
        return severity == Severity::note ? std::nullopt : std::optional(diagnosis::Grade{severity});
      };
      diagnosis::apply_policy(policy, *one);
      diagnosis::merge(report, *one);
      append(proven, one->findings);
      append(reproduced, group.errors);
    } else {
      unseen.push_back(&group);
    }
  }
  // The text may show no error of the loader's, or one that only follows from what the files prove.
  std::optional<Report> failed = has_error(proven) ? std::nullopt : diagnose_failure(system, asked, paste.failure);
  failed = failed || has_error(proven) ? failed : search_environment(system, asked, unseen);
  for (const ErrorGroup* group : unseen) {
    if (failed) {
      append(reproduced, group->errors);
    } else if (!has_error(proven) || group->errors.front()->kind != paste::MessageKind::hint) {
      aim_at_environment(system, asked, paste.failure, report.findings.emplace_back(finding_of(*group)));
    }
  }
  diagnosis::merge(report, failed.value_or(Report()));
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  Explanation explanation = quoting(paste, groups, reproduced);
  if (failed && explanation.errors.empty()) {
    explanation.errors.push_back(
        {.miss = {.message = paste.failure.exception}, .line = paste.failure.line, .is_reproduced = true});
  }
  explanation.report = std::move(report);
  return explanation;
}

}  // namespace symdoctor::explain
