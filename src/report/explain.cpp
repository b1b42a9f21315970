#include "symdoctor/report/explain.h"

#include <fmt/format.h>

#include <algorithm>

#include "json_parts.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

constexpr std::size_t k_findings_shown = 5;

std::string nothing_found(const Explanation& explanation, const Style& style) {
  if (explanation.is_blank) {
    return "no loader error: the input is empty\n" +
           remark(style, "note", "Errors go to stderr, so pipe that too: `COMMAND 2>&1 | symdoctor explain`.");
  }
  return "no loader error in this text\n" +
         remark(
             style, "note",
             "Looked for what the loaders of glibc and musl and the linker print, such as `undefined symbol`, `cannot "
             "open shared object file`, `version ... not found`, `invalid ELF header` and `Error relocating`, and for "
             "the messages that the rules know. The input is read as UTF-8.") +
         remark(style, "help", "if the program hides the loader's message, watch it: `symdoctor run -- COMMAND`");
}

// The command that would settle the matter is always shown, however many fixes come before it.
std::string finding_text(Finding finding, const Style& style) {
  std::string check;
  if (!finding.fixes.empty() && finding.fixes.back().id == k_check_there) {
    check = remark(style, "next", finding.fixes.back().summary) +
            fmt::format("          {}\n", paint(style, Ink::command, finding.fixes.back().command));
    finding.fixes.pop_back();
  }
  return render_finding(finding, style) + check + "\n";
}

std::string_view source_of(const std::vector<QuotedError>& errors) {
  const auto is_reproduced = [](const QuotedError& error) { return error.is_reproduced; };
  if (std::none_of(errors.begin(), errors.end(), is_reproduced)) {
    return "from the text alone";
  }
  return std::all_of(errors.begin(), errors.end(), is_reproduced) ? "reproduced from the files on this machine"
                                                                  : "in part reproduced from the files on this machine";
}

// An import that failed here can be handed to `fix`, unless what went before it is the cause.
Style with_fix_target(Style style, const Report& report) {
  if (report.targets.size() == 1 && report.findings.size() == 1 && !report.targets.front().module.empty() &&
      report.findings.front().cause != Cause::loaded_first && report.launch.root.empty()) {
    style.fix_target = shell_word(report.targets.front().module);
    if (!report.launch.python.empty() && !contains(style.fix_options, " --python ")) {
      style.fix_options += " --python " + shell_word(report.launch.python);
    }
  }
  return style;
}

}  // namespace

std::string render_text(const Explanation& explanation, const Style& style) {
  const Report& report = explanation.report;
  if (style.verbosity == Verbosity::quiet) {
    return render_findings(report.findings, style);
  }
  if (explanation.errors.empty()) {
    return nothing_found(explanation, style);
  }
  const Style aimed = with_fix_target(style, report);
  std::string out;
  std::vector<Finding> folded;
  for (std::size_t index = 0; index < report.findings.size(); ++index) {
    if (style.is_verbose() || index < k_findings_shown) {
      out += finding_text(report.findings[index], aimed);
    } else {
      folded.push_back(report.findings[index]);
    }
  }
  if (!folded.empty()) {
    out += paint(style, Ink::faint, fmt::format("({} not shown; -v opens all)", tally(folded))) + "\n";
  }
  if (explanation.left_out > 0) {
    const std::string more = count_of(explanation.left_out, "more message");
    out += paint(style, Ink::faint, fmt::format("({} left out, past the limit of different errors)", more)) + "\n";
  }
  return out + render_assumptions(report.assumptions, style) + render_footnotes(report.findings, aimed) +
         render_verdicts(report.targets, style) +
         fmt::format("{}, {}\n", tally(report.findings), source_of(explanation.errors));
}

std::string render_json(const Explanation& explanation) {
  Json json = json_of(explanation.report);
  // A text without an error does not show that anything loads.
  if (verdict_of(explanation.report) == Verdict::loads) {
    json["verdict"] = name_of(has_error(explanation.report.findings) ? Verdict::fails : Verdict::unknown);
  }
  json["errors"] = Json::array();
  for (const QuotedError& error : explanation.errors) {
    Json& entry = json["errors"].emplace_back(json_of(error.miss));
    entry.update(Json{{"reason", json_text_or_null(error.miss.reason)},
                      {"message", json_text(error.miss.message)},
                      {"line", error.line},
                      {"count", error.count},
                      {"truncated", error.is_cut_short},
                      {"reproduced", error.is_reproduced}});
  }
  json["errors_left_out"] = explanation.left_out;
  return dump(json);
}

}  // namespace symdoctor::report
