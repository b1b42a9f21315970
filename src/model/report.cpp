#include "symdoctor/model/report.h"

#include <algorithm>

namespace symdoctor {

Verdict verdict_of(const Report& report) {
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::error; };
  if (report.targets.empty() && std::any_of(report.findings.begin(), report.findings.end(), is_error)) {
    return Verdict::fails;
  }
  Verdict worst = Verdict::loads;
  for (const TargetReport& target : report.targets) {
    worst = std::max(worst, target.verdict);
  }
  return worst;
}

}  // namespace symdoctor
