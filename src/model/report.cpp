#include "symdoctor/model/report.h"

#include <algorithm>

namespace symdoctor {

Verdict verdict_of(const Report& report) {
  if (report.targets.empty() && has_error(report.findings)) {
    return Verdict::fails;
  }
  Verdict worst = Verdict::loads;
  for (const TargetReport& target : report.targets) {
    worst = std::max(worst, target.verdict);
  }
  return worst;
}

}  // namespace symdoctor
