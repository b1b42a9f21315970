#pragma once

// The output of `fix`.

#include <string>

#include "symdoctor/model/plan.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// What is wrong, and each file that the repairs write.
[[nodiscard]] std::string render_proposal(const Plan& plan, const Style& style);
// The fixes that the plan does not take.
[[nodiscard]] std::string render_other_fixes(const Plan& plan, const Style& style);
// What was done, if anything, and how things stand.
[[nodiscard]] std::string render_outcome(const Plan& plan, const Style& style);
[[nodiscard]] std::string render_history(const History& history, const Style& style);

[[nodiscard]] std::string render_json(const Plan& plan);
[[nodiscard]] std::string render_json(const History& history);

}  // namespace symdoctor::report
