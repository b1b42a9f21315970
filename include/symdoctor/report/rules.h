#pragma once

// What `symdoctor rules` prints.

#include <string>
#include <vector>

#include "symdoctor/report/style.h"
#include "symdoctor/rules/catalog.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_rule_list(const std::vector<rules::RuleCard>& cards, const Style& style);
[[nodiscard]] std::string render_rule(const rules::RuleCard& card, const Style& style);
[[nodiscard]] std::string render_rules_json(const std::vector<rules::RuleCard>& cards);

[[nodiscard]] std::string render_rule_check(const rules::ExampleResults& results, const Style& style);
[[nodiscard]] std::string render_rule_check_json(const rules::ExampleResults& results);

}  // namespace symdoctor::report
