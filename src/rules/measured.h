#pragma once

// Tables that have no rows in a rule file, since the atlas fills them. docs/atlas.md lists them.

#include <optional>
#include <string>
#include <string_view>

#include "knowledge.h"

namespace symdoctor::rules {

[[nodiscard]] bool is_measured(std::string_view table);

[[nodiscard]] std::optional<std::string> measured_cell(const Knowledge& knowledge, std::string_view table,
                                                       std::string_view column, std::string_view key);

}  // namespace symdoctor::rules
