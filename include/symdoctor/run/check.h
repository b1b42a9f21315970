#pragma once

#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/target/target.h"

namespace symdoctor::run {

// --check: really loads each target of the report. What then happens is the verdict, and a real error is explained.
[[nodiscard]] Result<void> check_targets(const System& system, const std::vector<target::LaunchPlan>& targets,
                                         Report& report);

}  // namespace symdoctor::run
