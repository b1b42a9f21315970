#include "symdoctor/survey/explain.h"

#include <algorithm>

#include "explain/unseen.h"
#include "symdoctor/base/lists.h"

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

}  // namespace

Explanation explain_text(const rules::RuleSet& rules, const intake::Paste& paste) {
  const std::vector<Incident> incidents = incidents_of(rules, paste.errors);
  Explanation explanation = quoting(paste, incidents, {});
  for (const Incident& incident : incidents) {
    explanation.report.findings.push_back(incident.finding);
  }
  return explanation;
}

}  // namespace symdoctor::survey
