#pragma once

#include <string>

#include "symdoctor/report/formats.h"

namespace symdoctor::report {

// The file that a finding is shown on: relative when it lies in the checkout. Raw bytes.
[[nodiscard]] std::string place_of(const Finding& finding, const Report& report, const Context& context);

// The finding as a terminal shows it, without its headline. Escaped.
[[nodiscard]] std::string body_of(const Finding& finding);

}  // namespace symdoctor::report
