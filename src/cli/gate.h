#pragma once

// What `diagnose` and `scan` share as gates of a CI job: the findings that are accepted.

#include <vector>

#include "symdoctor/cli/command.h"
#include "symdoctor/model/report.h"

namespace symdoctor::cli {

// The output options with every format, --fail-on, --annotate, --ignore and the baselines'.
[[nodiscard]] std::vector<Option> gate_options();

// Writes --write-baseline, and takes out the findings that it, --baseline or --ignore accepts. An assumption says so.
void accept_findings(const Arguments& arguments, Report& report);

}  // namespace symdoctor::cli
