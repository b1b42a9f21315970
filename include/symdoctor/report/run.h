#pragma once

#include <string>

#include "symdoctor/model/run.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// Empty after a healthy run, unless the style is verbose.
[[nodiscard]] std::string render_text(const Run& run, const Style& style);
[[nodiscard]] std::string render_json(const Run& run);

}  // namespace symdoctor::report
