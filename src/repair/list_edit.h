#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/journal/journal.h"

namespace symdoctor::repair {

// The one that the loader accepts besides the colon; the colon again for other variables.
[[nodiscard]] char second_separator(std::string_view variable);

// The entries that an edit takes out. What it adds is among them, so that a second activation adds nothing.
[[nodiscard]] std::vector<std::string> unwanted_by(const journal::ListEdit& edit);

}  // namespace symdoctor::repair
