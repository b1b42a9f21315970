#include "symdoctor/report/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

std::string verdict_line(const TargetReport& target, bool has_namesake, const Style& style) {
  const std::string name = !target.module.empty() ? "import " + escaped(target.module)
                           : has_namesake         ? shown(style, target.path)
                                                  : escaped(base_name(target.path));
  const std::string files = count_of(target.object_count, "file");
  switch (target.verdict) {
    case Verdict::loads:
      return fmt::format("{} `{}` loads ({} checked)\n", paint(style, Ink::command, "ok:"), name, files);
    case Verdict::unknown:
      return fmt::format("{} whether `{}` loads cannot be told from here\n", paint(style, Ink::warning, "unknown:"),
                         name);
    case Verdict::fails_later:
      return fmt::format("{} `{}` starts, and fails on use ({} checked)\n", paint(style, Ink::error, "broken:"), name,
                         files);
    case Verdict::fails:
      break;
  }
  return fmt::format("{} `{}` fails ({} checked)\n", paint(style, Ink::error, "broken:"), name, files);
}

std::string bindings_text(const TargetReport& target, const Style& style) {
  std::string out;
  std::string_view object;
  for (const BindingSummary& binding : *target.bindings) {
    if (binding.object != object) {
      object = binding.object;
      out += fmt::format("bindings of {}\n", paint(style, Ink::strong, shown(style, object)));
    }
    out += fmt::format("  - {}{}{} => {}\n", escaped(binding.symbol), binding.version.empty() ? "" : "@",
                       escaped(binding.version),
                       binding.provider.empty() ? "nothing (weak)" : shown(style, binding.provider));
  }
  return out + "\n";
}

std::string footnote(const Style& style, const std::string& word, std::string_view prose) {
  const std::string lead = word + ": ";
  return paragraph(style, paint(style, Ink::faint, lead), lead.size(), lead.size(), prose, Ink::faint);
}

}  // namespace

std::string render_assumptions(const std::vector<std::string>& assumptions, const Style& style) {
  std::string out;
  for (const std::string& assumption : assumptions) {
    out += footnote(style, "assumed", assumption);
  }
  return out;
}

std::string render_footnotes(const std::vector<Finding>& findings, const Style& style) {
  const auto is_verified = [](const Finding& finding) {
    return finding.severity != Severity::note &&
           std::any_of(finding.fixes.begin(), finding.fixes.end(),
                       [](const Fix& fix) { return fix.status == FixStatus::verified; });
  };
  std::string out;
  if (std::any_of(findings.begin(), findings.end(), is_verified)) {
    out += footnote(style, "verified", "it loads after a fix so marked (simulated; nothing was run)");
    if (!style.fix_target.empty()) {
      out += paint(style, Ink::faint, "to plan a repair that lasts and can be undone: " + fix_command(style)) + "\n";
    }
  }
  // The rule may be the user's own, which that command would not find.
  if (!findings.empty() && findings.front().severity == Severity::error &&
      !findings.front().rule.starts_with("general/") && !contains(style.fix_options, " --rules ")) {
    out += paint(style, Ink::faint, "background: symdoctor rules show " + shell_word(findings.front().rule)) + "\n";
  }
  return out;
}

std::string render_verdicts(const std::vector<TargetReport>& targets, const Style& style) {
  std::string out;
  for (const TargetReport& target : targets) {
    const auto is_namesake = [&](const TargetReport& other) {
      return &other != &target && base_name(other.path) == base_name(target.path);
    };
    out += verdict_line(target, first_where(targets, is_namesake) != nullptr, style);
  }
  return out;
}

std::string tally(const std::vector<Finding>& findings) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count =
        std::count_if(findings.begin(), findings.end(), [&](const Finding& one) { return one.severity == severity; });
    if (count > 0) {
      counts.push_back(count_of(static_cast<std::size_t>(count), name_of(severity)));
    }
  }
  return counts.size() == 3 ? fmt::format("{}, {} and {}", counts[0], counts[1], counts[2]) : join(counts, " and ");
}

std::string render_text(const Report& report, const Style& style) {
  std::string out;
  for (const TargetReport& target : report.targets) {
    out += target.bindings ? bindings_text(target, style) : "";
  }
  std::vector<Finding> findings = report.findings;
  for (Finding& finding : findings) {
    finding.breaks.resize(report.targets.size() == 1 ? 0 : finding.breaks.size());  // The last line says as much.
  }
  out += render_findings(findings, style);
  if (style.verbosity == Verbosity::quiet) {
    return out;
  }
  return out + render_assumptions(report.assumptions, style) + render_footnotes(report.findings, style) +
         render_verdicts(report.targets, style);
}

}  // namespace symdoctor::report
