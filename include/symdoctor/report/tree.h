#pragma once

#include <string>

#include "symdoctor/model/tree.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const Forest& forest, const Style& style);
[[nodiscard]] std::string render_json(const Forest& forest);

}  // namespace symdoctor::report
