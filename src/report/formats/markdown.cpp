// GitHub's Markdown, for a bug report.

#include <fmt/format.h>

#include "markdown_parts.h"
#include "symdoctor/report/formats.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

std::string render_markdown(const Report& report, const Context& context) {
  constexpr std::size_t k_most_targets = 20;
  const Style& style = context.style;
  std::string out =
      fmt::format("## symdoctor: {}\n\n", report.findings.empty() ? "no findings" : tally(report.findings));
  for (const TargetReport& target : report.targets) {
    if (target.verdict != Verdict::loads || report.targets.size() <= k_most_targets) {
      out += fmt::format("- {}: **{}**\n",
                         markdown_code(style, target.module.empty() ? target.path : "import " + target.module),
                         name_of(target.verdict));
      out += target.loader_error.empty() ? "" : "  - " + markdown_code(style, target.loader_error) + "\n";
    }
  }
  if (!report.launch.python.empty()) {
    out += "- Python: " + markdown_code(style, report.launch.python) + "\n";
  }
  for (const auto& [name, value] : report.launch.environment) {
    out += "- " + markdown_code(style, name + "=" + value) + "\n";
  }
  for (const std::string& assumption : report.assumptions) {
    out += "- assumed: " + markdown_prose(style, assumption) + "\n";
  }
  return out + "\n" + render_markdown_findings(report.findings, style);
}

}  // namespace

const Format k_markdown = {.name = "markdown", .render = render_markdown};

}  // namespace symdoctor::report
