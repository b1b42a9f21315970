#include "symdoctor/explain/explain.h"

#include <algorithm>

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
    if (error.kind != paste::MessageKind::hint || first_where(groups, speaks_for_it) != nullptr) {
      explanation.errors.push_back(
          {error.miss, error.line, error.count, error.is_cut_short, is_in(reproduced, &error)});
    }
  }
  return explanation;
}

// Keeps the diagnosis's own order of findings, which puts a root cause before what was pasted.
void add_diagnosis(Report& all, const Report& one, const ErrorGroup& group) {
  all.launch = all.targets.empty() ? one.launch : all.launch;
  append(all.targets, one.targets);
  for (const std::string& assumption : one.assumptions) {
    add_once(all.assumptions, assumption);
  }
  for (Finding finding : one.findings) {
    if (reproduces(finding, group)) {
      // The model may take the open for an optional one. The text shows that it was not.
      finding.severity = std::min(finding.severity, group.finding.severity);
    }
    const auto is_known = [&](const Finding& other) { return fingerprint(other) == fingerprint(finding); };
    if (finding.severity != Severity::note && first_where(all.findings, is_known) == nullptr) {
      all.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

Explanation explain_text(const rules::RuleSet& rules, const paste::Paste& paste) {
  const std::vector<ErrorGroup> groups = group_errors(rules, paste.errors);
  Explanation explanation = quoting(paste, groups, {});
  for (const ErrorGroup& group : groups) {
    explanation.report.findings.push_back(group.finding);
  }
  return explanation;
}

Finding explain_miss(const rules::RuleSet& rules, const Miss& miss) {
  Finding finding = group_errors(rules, {{.miss = miss}}).front().finding;
  finding.evidence.back() = {"read from", "the loader's message", ""};
  std::erase_if(finding.fixes, [](const Fix& fix) { return fix.id == k_check_there; });
  return finding;
}

Result<Explanation> explain(const target::Request& request, const paste::Paste& paste) {
  constexpr std::size_t k_most_tried = 8;
  if (const auto python = request.python.empty() ? nullptr : target::chosen_python(request); !python) {
    return pass_on(python);
  }
  std::vector<ErrorGroup> groups = group_errors(request.rules, paste.errors);
  Report report{.launch = diagnosis::summarize_launch(request, nullptr)};
  std::vector<Finding> proven;
  std::vector<const paste::PastedError*> reproduced;
  std::size_t tried = 0;
  for (ErrorGroup& group : groups) {
    if (first_where(proven, [&](const Finding& finding) { return reproduces(finding, group); }) != nullptr) {
      append(reproduced, group.errors);
    } else if (const std::optional<Report> one = ++tried <= k_most_tried ? reproduce(request, group) : std::nullopt) {
      add_diagnosis(report, *one, group);
      append(proven, one->findings);
      std::erase_if(proven, [](const Finding& finding) { return finding.severity == Severity::note; });
      append(reproduced, group.errors);
    } else {
      report.findings.push_back(group.finding);
    }
  }
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  Explanation explanation = quoting(paste, groups, reproduced);
  explanation.report = std::move(report);
  return explanation;
}

}  // namespace symdoctor::explain
