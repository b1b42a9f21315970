#include "gate.h"

#include "input.h"
#include "output.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/formats.h"
#include "symdoctor/report/stored.h"

namespace symdoctor::cli {
namespace {

void drop_ignored(const std::vector<std::string>& globs, Report& report) {
  const std::size_t count = std::erase_if(report.findings, [&globs](const Finding& finding) {
    return any_glob_matches(globs, finding.rule) || any_glob_matches(globs, name_of(finding.cause));
  });
  if (count > 0) {
    report.assumptions.push_back(fmt::format("--ignore accepts {}", count_of(count, "finding")));
  }
}

Result<void> drop_known(const std::string& path, const Result<std::string>& text, Report& report) {
  const Result<report::Baseline> baseline = text.and_then(report::read_baseline);
  if (!baseline) {
    return failure("cannot read the baseline `{}`: {}", path, baseline.error().message);
  }
  report::Baseline stale = *baseline;
  const std::size_t count = std::erase_if(report.findings, [&](const Finding& finding) {
    const auto entry = baseline->find(fingerprint(finding));
    stale.erase(fingerprint(finding));
    return entry != baseline->end() && entry->second <= finding.severity;
  });
  report.assumptions.push_back(fmt::format(
      "the baseline {} accepts {}{}", path, count_of(count, "finding"),
      stale.empty() ? ""
                    : fmt::format(", and has {} that nothing matches", count_of(stale.size(), "entry", "entries"))));
  return {};
}

}  // namespace

std::vector<Option> gate_options() {
  std::vector<Option> options = {
      {.name = "--baseline", .value = "FILE", .help = "accept the findings that this file lists"},
      {.name = "--write-baseline", .value = "FILE", .help = "accept every finding, and list them in this file"},
      {.name = "--ignore",
       .value = "RULE",
       .help = "accept the findings of a rule or a cause; a glob",
       .repeats = true},
      {.name = "--annotate", .value = "FILE", .help = "in sarif and github, show every finding on this tracked file"},
  };
  for (Option& option : options) {
    option.group = "CI";
  }
  return combined({output_options(report::format_names()), {fail_on_option()}, options});
}

Result<void> accept_findings(const Arguments& arguments, Report& report) {
  for (const std::string& glob : arguments.values("--ignore")) {
    if (const std::optional<std::string> fault = glob_fault(glob)) {
      return failure("--ignore `{}`: {}", glob, *fault);
    }
  }
  drop_ignored(arguments.values("--ignore"), report);
  if (arguments.has("--write-baseline")) {
    const std::string path = arguments.value("--write-baseline");
    const std::string text = report::render_baseline(report.findings);
    return write_output({{{"--output", path}}}, text).and_then([&] { return drop_known(path, text, report); });
  }
  const std::string path = arguments.value("--baseline");
  return arguments.has("--baseline") ? drop_known(path, read_input(path), report) : Result<void>();
}

}  // namespace symdoctor::cli
