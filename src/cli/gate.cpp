#include "gate.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/descriptor.h"
#include "symdoctor/report/ci.h"
#include "symdoctor/report/markdown.h"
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
  return combined(
      {output_options({"text", "json", "sarif", "junit", "github", "markdown"}), {fail_on_option()}, options});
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

std::optional<std::string> render_for_ci(const Arguments& arguments, const Report& report) {
  const std::string format = format_of(arguments);
  const report::Checkout checkout{own_folder(), arguments.value("--annotate")};
  if (format == "sarif") {
    return report::render_sarif(report, checkout, SYMDOCTOR_VERSION,
                                rules::catalog(load_rules(arguments).value_or(rules::RuleSet())));
  }
  if (format == "junit") {
    return report::render_junit(report,
                                arguments.value("--fail-on") == "warning" ? Severity::warning : Severity::error);
  }
  if (format == "github") {
    return report::render_github(report, checkout);
  }
  return format == "markdown" ? std::optional(report::render_markdown(report, style_of(arguments))) : std::nullopt;
}

std::string render_error_for_ci(const Arguments& arguments, const Error& error) {
  const std::string format = format_of(arguments);
  return format == "sarif"    ? report::render_sarif_error(error.message, SYMDOCTOR_VERSION)
         : format == "junit"  ? report::render_junit_error(error.message)
         : format == "github" ? report::render_github_error(error.message)
                              : "";
}

Result<std::string> read_input(const std::string& path) {
  constexpr std::size_t k_largest = std::size_t{256} << 20;
  const process::Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = file ? read(file.number(), buffer.data(), buffer.size()) : -1) {
    if (count < 0 && errno != EINTR) {
      return failure("{}", files::describe(static_cast<std::errc>(errno)));
    }
    text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (text.size() > k_largest) {
      return failure("it is larger than the limit of {} MiB", k_largest >> 20);
    }
  }
  return text;
}

}  // namespace symdoctor::cli
