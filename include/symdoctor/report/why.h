#pragma once

#include <string>

#include "symdoctor/model/why.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const Answer& answer, const Style& style);
[[nodiscard]] std::string render_json(const Answer& answer);

}  // namespace symdoctor::report
