#pragma once

#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::diagnosis {

// All of a target's report but its verdict and its error.
[[nodiscard]] TargetReport summarize(const intake::Request& request, const intake::Target& target,
                                     const loader::LinkMap& map, const Detail& detail);

}  // namespace symdoctor::diagnosis
