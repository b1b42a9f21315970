#include "symdoctor/survey/explain.h"

#include <algorithm>

#include "explain/seen.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::survey {
namespace {

// In the order of the text.
Explanation quoting(const intake::Paste& paste, const std::vector<Incident>& incidents,
                    const std::vector<const intake::PastedError*>& reproduced) {
  Explanation explanation{.left_out = paste.left_out, .is_blank = paste.bytes == 0};
  for (const intake::PastedError& error : paste.errors) {
    // Several globs may have fitted one message.
    const auto speaks_for_it = [&](const Incident& incident) { return incident.errors.front() == &error; };
    if (error.occasion != intake::Occasion::hint || first_where(incidents, speaks_for_it) != nullptr) {
      explanation.errors.push_back(
          {error.miss, error.line, error.count, error.is_cut_short, is_in(reproduced, &error)});
    }
  }
  return explanation;
}

// Keeps the diagnosis's own order of findings, which puts a root cause before what was pasted.
void add_diagnosis(Report& all, const Report& one, const Incident& incident) {
  all.launch = all.targets.empty() ? one.launch : all.launch;
  append(all.targets, one.targets);
  for (const std::string& assumption : one.assumptions) {
    add_once(all.assumptions, assumption);
  }
  for (Finding finding : one.findings) {
    if (reproduces(finding, incident)) {
      // The model may take the open for an optional one. The text shows that it was not.
      finding.severity = std::min(finding.severity, incident.finding.severity);
    }
    const auto is_known = [&](const Finding& other) { return fingerprint(other) == fingerprint(finding); };
    if (finding.severity != Severity::note && first_where(all.findings, is_known) == nullptr) {
      all.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace

Explanation explain_text(const rules::RuleSet& rules, const intake::Paste& paste) {
  const std::vector<Incident> incidents = incidents_of(rules, paste.errors);
  Explanation explanation = quoting(paste, incidents, {});
  for (const Incident& incident : incidents) {
    explanation.report.findings.push_back(incident.finding);
  }
  return explanation;
}

Result<Explanation> explain(const intake::Request& request, const intake::Paste& paste) {
  constexpr std::size_t k_most_tried = 8;
  if (const auto python = request.python.empty() ? nullptr : intake::chosen_python(request); !python) {
    return pass_on(python);
  }
  std::vector<Incident> incidents = incidents_of(request.rules, paste.errors);
  Report report{.launch = diagnosis::summarize_launch(request, nullptr)};
  std::vector<Finding> proven;
  std::vector<const intake::PastedError*> reproduced;
  std::size_t tried = 0;
  for (Incident& incident : incidents) {
    if (first_where(proven, [&](const Finding& finding) { return reproduces(finding, incident); }) != nullptr) {
      append(reproduced, incident.errors);
    } else if (const std::optional<Report> one =
                   ++tried <= k_most_tried ? reproduce(request, incident) : std::nullopt) {
      add_diagnosis(report, *one, incident);
      append(proven, one->findings);
      std::erase_if(proven, [](const Finding& finding) { return finding.severity == Severity::note; });
      append(reproduced, incident.errors);
    } else {
      report.findings.push_back(incident.finding);
    }
  }
  std::stable_sort(report.findings.begin(), report.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  Explanation explanation = quoting(paste, incidents, reproduced);
  explanation.report = std::move(report);
  return explanation;
}

}  // namespace symdoctor::survey
