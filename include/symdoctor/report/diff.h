#pragma once

#include <string>

#include "symdoctor/baseline/diff.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const baseline::Difference& difference, std::string_view name_a,
                                      std::string_view name_b, const Style& style);
[[nodiscard]] std::string render_json(const baseline::Difference& difference);

}  // namespace symdoctor::report
