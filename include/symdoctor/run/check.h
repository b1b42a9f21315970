#pragma once

#include <vector>

#include "symdoctor/model/plan.h"
#include "symdoctor/target/target.h"

namespace symdoctor::run {

// --check: really loads each target of the report. What then happens is the verdict, and a real error is explained.
[[nodiscard]] Result<void> check_targets(const System& system, const std::vector<target::LaunchPlan>& targets,
                                         Report& report);
// The same with the loads made already.
void add_checks(const System& system, const std::vector<target::LaunchPlan>& targets,
                const std::vector<LoadCheck>& checks, Report& report);

}  // namespace symdoctor::run
