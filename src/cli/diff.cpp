#include "symdoctor/report/diff.h"

#include "commands.h"
#include "input.h"
#include "output.h"

namespace symdoctor::cli {
namespace {

Result<baseline::StoredReport> report_at(const std::string& path) {
  Result<baseline::StoredReport> report = read_input(path).and_then(baseline::read_report);
  return report ? std::move(report) : failure("cannot read `{}`: {}", path, report.error().message);
}

Result<int> diff(const Arguments& arguments) {
  const Result<baseline::StoredReport> a = report_at(arguments.value("A"));
  const Result<baseline::StoredReport> b = a ? report_at(arguments.value("B")) : pass_on(a);
  if (!b) {
    return pass_on(b);
  }
  const baseline::Difference difference = baseline::compare(*a, *b);
  const std::string text =
      format_of(arguments) == "json"
          ? report::render_json(difference)
          : report::render_text(difference, arguments.value("A"), arguments.value("B"), style_of(arguments));
  return write_output(arguments, text).map([&] { return difference.is_empty() ? 0 : 1; });
}

}  // namespace

Command diff_command() {
  return {.name = "diff",
          .summary = "It works here and not there. What differs?",
          .examples = {"symdoctor diff here.json there.json",
                       "symdoctor diff here.json <(ssh node7 symdoctor diagnose torch --json)"},
          .options = combined({{{.name = "A", .help = "a report made with --json; `-` for stdin", .is_required = true},
                                {.name = "B", .help = "another, to compare it with", .is_required = true}},
                               output_options()}),
          .run = diff};
}

}  // namespace symdoctor::cli
