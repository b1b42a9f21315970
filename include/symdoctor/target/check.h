#pragma once

#include <vector>

#include "symdoctor/model/plan.h"
#include "symdoctor/target/target.h"

namespace symdoctor::target {

// Starts the Python or the loader of each target, in a child with a time limit.
[[nodiscard]] std::vector<LoadCheck> check_loading(const std::vector<LaunchPlan>& targets);

}  // namespace symdoctor::target
