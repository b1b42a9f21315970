#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/rules/loading.h"

namespace symdoctor::intake {

// The names that a library of this soname opens by this rule; none when the rule is about another.
[[nodiscard]] std::vector<std::string> names_opened(const rules::OpensRule& rule, std::string_view soname);

}  // namespace symdoctor::intake
