#include <fmt/format.h>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {

std::string render_text(const Run& run, const Style& style) {
  const auto said = [&](std::string_view words) {
    return fmt::format("{} {}\n", paint(style, Ink::strong, "symdoctor:"), escaped(words));
  };
  std::string out;
  for (const std::string& remark : run.remarks) {
    out += said(remark);
  }
  const std::vector<Finding>& findings = run.report.findings;
  const auto is_shown = [&](const Finding& finding) {
    return finding.severity != Severity::note || style.is_verbose();
  };
  if (any_of(findings, is_shown)) {
    // The command's own output stands above.
    return "\n" + out + render_text(run.report, style);
  }
  if (style.is_verbose() && run.processes > 0) {
    out += said(fmt::format("no loader error in {}", count_of(run.processes, "traced process", "traced processes")));
  }
  return out;
}

std::string render_json(const Run& run) {
  Json json = json_of(run.report);
  if (run.report.targets.empty()) {
    json["verdict"] = name_of(Verdict::unknown);
  }
  json["run"] = {{"command", run.command},
                 {"status", run.is_signalled ? Json() : Json(run.status)},
                 {"signal", run.is_signalled ? Json(run.status) : Json()},
                 {"traced_processes", run.processes},
                 {"remarks", run.remarks}};
  return dump(std::move(json));
}

}  // namespace symdoctor::report
