
#include "json_parts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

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

std::string_view source_of(const std::vector<QuotedError>& errors) {
  const auto is_reproduced = [](const QuotedError& error) { return error.is_reproduced; };
  if (!any_of(errors, is_reproduced)) {
    return "this answer is from the text alone";
  }
  return all_of(errors, is_reproduced) ? "reproduced from the files on this machine"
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
  // `fix` finds a mere suspect only by an import that fails.
  style.can_be_fixed = report.findings.empty() || report.findings.front().confidence == Confidence::proven ||
                       (!style.fix_target.empty() && report.targets.front().verdict == Verdict::fails);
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
  std::vector<std::string> remarks = {std::string(source_of(explanation.errors))};
  if (explanation.left_out > 0) {
    remarks.push_back(count_of(explanation.left_out, "more message") + " left out, past the limit");
  }
  const Style aimed = with_fix_target(style, report);
  return render_causes(report, aimed) + render_closing(report, aimed, remarks);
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
    entry.update(Json{{"reason", or_null(error.miss.reason)},
                      {"message", error.miss.message},
                      {"line", error.line},
                      {"count", error.count},
                      {"truncated", error.is_cut_short},
                      {"reproduced", error.is_reproduced}});
  }
  json["errors_left_out"] = explanation.left_out;
  return dump(std::move(json));
}

}  // namespace symdoctor::report
