#pragma once

#include <string>
#include <vector>

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

// `words` are those after the command's name. All that follows `--` is positional. When --help is among the options,
// nothing is required.
[[nodiscard]] Arguments parse(const Command& command, const std::vector<std::string>& typed);

}  // namespace symdoctor::cli
