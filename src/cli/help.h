#pragma once

#include <string>
#include <vector>

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

[[nodiscard]] std::string overview(const std::vector<Command>& commands);
[[nodiscard]] std::string help_of(const Command& command);
// "symdoctor diagnose [OPTIONS] TARGET..."
[[nodiscard]] std::string usage_of(const Command& command);

}  // namespace symdoctor::cli
