#pragma once

#include <string>

#include "symdoctor/model/scan.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_text(const Scan& scan, const Style& style);
[[nodiscard]] std::string render_json(const Scan& scan);

}  // namespace symdoctor::report
