#pragma once

#include <string>

#include "symdoctor/report/style.h"
#include "symdoctor/survey/run.h"

namespace symdoctor::report {

// Empty after a healthy run, unless the style is verbose.
[[nodiscard]] std::string render_text(const survey::Run& run, const Style& style);
[[nodiscard]] std::string render_json(const survey::Run& run);

}  // namespace symdoctor::report
