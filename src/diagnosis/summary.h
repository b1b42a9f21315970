#pragma once

#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::diagnosis {

// All of a target's report but its verdict and its error.
[[nodiscard]] TargetReport summarize(const target::Request& request, const target::LaunchPlan& target,
                                     const loader::LinkMap& map, const Detail& detail);

}  // namespace symdoctor::diagnosis
