#pragma once

#include <string>
#include <vector>

#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// The globs of the matches that need nothing but a message: what some programs print in place of the loader's words.
[[nodiscard]] std::vector<std::string> message_patterns(const RuleSet& rules);

}  // namespace symdoctor::rules
