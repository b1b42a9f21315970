#pragma once

// docs/report.schema.json describes these documents.

#include <string>
#include <string_view>

#include "symdoctor/model/report.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_json(const Report& report);
[[nodiscard]] std::string render_json_error(std::string_view message);

// The errors and the warnings, sorted, with no path of this machine.
[[nodiscard]] std::string render_baseline(const std::vector<Finding>& findings);
}  // namespace symdoctor::report
