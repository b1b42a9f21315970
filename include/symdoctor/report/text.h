#pragma once

#include <string>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// The causes, the verdicts that those do not tell, and the closing.
[[nodiscard]] std::string render_text(const Report& report, const Style& style);

// The errors and warnings in brief; under -v all findings whole, and the assumptions.
[[nodiscard]] std::string render_causes(const Report& report, const Style& style);

// The remarks, what -v would add, and with several causes what to do first.
[[nodiscard]] std::string render_closing(const Report& report, const Style& style,
                                         std::vector<std::string> remarks = {});

// Under -v each finding whole; else the headlines of the errors and warnings.
[[nodiscard]] std::string render_findings(const std::vector<Finding>& findings, const Style& style);
[[nodiscard]] std::string render_finding(const Finding& finding, const Style& style);
[[nodiscard]] std::string render_rows(const std::vector<Evidence>& rows, const Style& style,
                                      std::string_view culprit = "");
[[nodiscard]] std::string render_fixes(const std::vector<Fix>& fixes, const Style& style);
[[nodiscard]] std::string render_assumptions(const std::vector<std::string>& assumptions, const Style& style);
// "ok: ...", "broken: ..."
[[nodiscard]] std::string render_verdict(Verdict verdict, std::string_view prose, const Style& style);

// A line for each target.
[[nodiscard]] std::string render_verdicts(const Report& report, const Style& style);

// With how far it was tested.
[[nodiscard]] std::string summary_of(const Fix& fix);

// The rows of a finding as a person reads them: who needs what, then its own evidence. Long lists are folded unless
// `is_whole`.
[[nodiscard]] std::vector<Evidence> rows_of(const Finding& finding, bool is_whole);

// "1 error and 2 notes"; empty when there are no findings.
[[nodiscard]] std::string tally(const std::vector<Finding>& findings);

// What --with would change; empty without it.
[[nodiscard]] std::string render_supposed(const Report& report, const Style& style);

}  // namespace symdoctor::report
