#pragma once

#include <vector>

#include "scope.h"

namespace symdoctor::rules {

// The rule's fixes that apply here, each package command spelled for the manager that can carry it out.
[[nodiscard]] std::vector<Fix> spell_fixes(RuleEvaluator& scope);

}  // namespace symdoctor::rules
