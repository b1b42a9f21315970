#pragma once

#include <string>

#include "symdoctor/report/style.h"
#include "symdoctor/survey/tree.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const survey::Forest& forest, const Style& style);
[[nodiscard]] std::string render_json(const survey::Forest& forest);

}  // namespace symdoctor::report
