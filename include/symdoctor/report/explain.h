#pragma once

#include <string>

#include "symdoctor/model/explanation.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const Explanation& explanation, const Style& style);
[[nodiscard]] std::string render_json(const Explanation& explanation);

}  // namespace symdoctor::report
