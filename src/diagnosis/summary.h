#pragma once

#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::diagnosis {

// All of a target's report but its verdict and its error.
[[nodiscard]] TargetReport summarize(const System& system, const target::LaunchPlan& target, const loader::LinkMap& map,
                                     const Detail& detail);

}  // namespace symdoctor::diagnosis
