#pragma once

#include <string>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// Findings, assumptions, and a closing line with the verdict.
[[nodiscard]] std::string render_text(const Report& report, const Style& style);

// Each is followed by an empty line. Unless the style is verbose, a note gets its headline alone.
[[nodiscard]] std::string render_findings(const std::vector<Finding>& findings, const Style& style);
[[nodiscard]] std::string render_finding(const Finding& finding, const Style& style);
[[nodiscard]] std::string render_rows(const std::vector<Evidence>& rows, const Style& style,
                                      std::string_view culprit = "");
[[nodiscard]] std::string render_fixes(const std::vector<Fix>& fixes, const Style& style);
[[nodiscard]] std::string render_assumptions(const std::vector<std::string>& assumptions, const Style& style);
// What "verified" means, and where to go from here.
[[nodiscard]] std::string render_footnotes(const std::vector<Finding>& findings, const Style& style);
// A line for each target.
[[nodiscard]] std::string render_verdicts(const std::vector<TargetReport>& targets, const Style& style);

// The rows of a finding as a person reads them: who needs what, then its own evidence. Long lists are folded unless
// `is_whole`.
[[nodiscard]] std::vector<Evidence> rows_of(const Finding& finding, bool is_whole);

// "1 error and 2 notes"; empty when there are no findings.
[[nodiscard]] std::string tally(const std::vector<Finding>& findings);

}  // namespace symdoctor::report
