#include "commands.h"
#include "input.h"
#include "output.h"

namespace symdoctor::cli {
namespace {

baseline::StoredReport report_at(const std::string& path) {
  Result<baseline::StoredReport> report = read_input(path).and_then(baseline::read_report);
  if (!report) {
    fail("cannot read `{}`: {}", path, report.error().message);
  }
  return std::move(*report);
}

int diff(const Arguments& arguments) {
  const std::string a = arguments.value("A");
  const std::string b = arguments.value("B");
  const baseline::StoredReport first = report_at(a);
  const baseline::Difference difference = baseline::compare(first, report_at(b));
  write_output(arguments, wants_json(arguments) ? report::render_json(difference)
                                                : report::render_text(difference, a, b, style_of(arguments)));
  return difference.is_empty() ? 0 : 1;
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
