#pragma once

// What `diagnose` and `scan` share as gates of a CI job: accepted findings, and the formats that CI systems read.

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/cli/command.h"
#include "symdoctor/model/report.h"

namespace symdoctor::cli {

// The output options with every format, --fail-on, --annotate, --ignore and the baselines'.
[[nodiscard]] std::vector<Option> gate_options();

// Writes --write-baseline, and takes out the findings that it, --baseline or --ignore accepts. An assumption says so.
[[nodiscard]] Result<void> accept_findings(const Arguments& arguments, Report& report);

// Nothing for text and JSON, where each command has more to say.
[[nodiscard]] std::optional<std::string> render_for_ci(const Arguments& arguments, const Report& report);
// Empty for a format that has no way to say it.
[[nodiscard]] std::string render_error_for_ci(const Arguments& arguments, const Error& error);

// A file of this machine, a pipe, or `-` for the standard input.
[[nodiscard]] Result<std::string> read_input(const std::string& path);

}  // namespace symdoctor::cli
