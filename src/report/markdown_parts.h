#pragma once

// Pieces of GitHub's Markdown. Everything here takes raw bytes, and shows the home directory as `~`.

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_markdown_findings(const std::vector<Finding>& findings, const Style& style);

// Only what stands between backticks is markup.
[[nodiscard]] std::string markdown_prose(const Style& style, std::string_view text);
[[nodiscard]] std::string markdown_code(const Style& style, std::string_view name);
// The cells are Markdown already.
[[nodiscard]] std::string markdown_row(const std::vector<std::string>& cells);

}  // namespace symdoctor::report
