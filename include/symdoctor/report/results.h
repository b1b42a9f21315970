#pragma once

// What each command has to say, as text and as JSON. docs/report.schema.json describes the documents.

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/baseline/diff.h"
#include "symdoctor/model/component.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/model/plan.h"
#include "symdoctor/model/run.h"
#include "symdoctor/model/scan.h"
#include "symdoctor/model/tree.h"
#include "symdoctor/model/why.h"
#include "symdoctor/report/text.h"
#include "symdoctor/rules/catalog.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const Scan& scan, const Style& style);
[[nodiscard]] std::string render_text(const Explanation& explanation, const Style& style);
[[nodiscard]] std::string render_text(const Forest& forest, const Style& style);
[[nodiscard]] std::string render_text(const Answer& answer, const Style& style);
[[nodiscard]] std::string render_text(const EnvReport& env, const Style& style);
[[nodiscard]] std::string render_text(const History& history, const Style& style);
[[nodiscard]] std::string render_text(const std::vector<rules::RuleCard>& cards, const Style& style);
[[nodiscard]] std::string render_text(const rules::RuleCard& card, const Style& style);
[[nodiscard]] std::string render_text(const rules::ExampleResults& results, const Style& style);
// Empty after a healthy run, unless the style is verbose.
[[nodiscard]] std::string render_text(const Run& run, const Style& style);
[[nodiscard]] std::string render_text(const baseline::Difference& difference, std::string_view name_a,
                                      std::string_view name_b, const Style& style);

// The parts of a plan: what is wrong and each file that the repairs write; the fixes that it does not take; what was
// done, if anything, and how things stand.
[[nodiscard]] std::string render_proposal(const Plan& plan, const Style& style);
[[nodiscard]] std::string render_other_fixes(const Plan& plan, const Style& style);
[[nodiscard]] std::string render_outcome(const Plan& plan, const Style& style);

[[nodiscard]] std::string render_json(const Report& report);
[[nodiscard]] std::string render_json(const Scan& scan);
[[nodiscard]] std::string render_json(const Explanation& explanation);
[[nodiscard]] std::string render_json(const Forest& forest);
[[nodiscard]] std::string render_json(const Answer& answer);
[[nodiscard]] std::string render_json(const EnvReport& env);
[[nodiscard]] std::string render_json(const History& history);
[[nodiscard]] std::string render_json(const std::vector<rules::RuleCard>& cards);
[[nodiscard]] std::string render_json(const rules::RuleCard& card);
[[nodiscard]] std::string render_json(const rules::ExampleResults& results);
[[nodiscard]] std::string render_json(const Run& run);
[[nodiscard]] std::string render_json(const baseline::Difference& difference);
[[nodiscard]] std::string render_json(const Plan& plan);
[[nodiscard]] std::string render_json(const Error& error);

[[nodiscard]] std::string render_env_markdown(const EnvReport& env, const Style& style);

// The errors and the warnings, sorted, with no path of this machine.
[[nodiscard]] std::string render_baseline(const std::vector<Finding>& findings);

}  // namespace symdoctor::report
