#pragma once

#include <vector>

#include "failures.h"
#include "symdoctor/survey/run.h"

namespace symdoctor::survey {

// The model's diagnosis of the failures that it arrives at too, and the trace's own word on the others. `start` is the
// suspect's launch, without its opens.
[[nodiscard]] Report diagnose_process(const intake::Request& given, const Suspect& suspect, const loader::Launch& start,
                                      const std::vector<Failure>& failures);

}  // namespace symdoctor::survey
