#pragma once

#include <string>

#include "symdoctor/report/style.h"
#include "symdoctor/survey/why.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const survey::Answer& answer, const Style& style);
[[nodiscard]] std::string render_json(const survey::Answer& answer);

}  // namespace symdoctor::report
