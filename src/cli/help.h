#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

[[nodiscard]] std::string overview(const std::vector<Command>& commands);
[[nodiscard]] std::string help_of(const Command& command);
// "symdoctor diagnose [OPTIONS] TARGET..."
[[nodiscard]] std::string usage_of(const Command& command);
// Those that the overview and the manual page lead with.
[[nodiscard]] std::vector<std::string> first_examples();
// "-o, --output FILE"
[[nodiscard]] std::string term_of(const Option& option);
// Its help, with its choices.
[[nodiscard]] std::string meaning_of(const Option& option);

// The name that `typed` is a slip away from, or else the only one that it is the start of.
[[nodiscard]] std::optional<std::string> meant_by(std::string_view typed, const std::vector<std::string>& names);

}  // namespace symdoctor::cli
