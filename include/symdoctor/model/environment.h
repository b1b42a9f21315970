#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "symdoctor/base/shell.h"

namespace symdoctor {

using Environment = std::map<std::string, std::string, std::less<>>;
// Whole new values; nothing to unset.
using EnvironmentChange = std::map<std::string, std::optional<std::string>>;

// From `NAME=VALUE`s. Of several for one name, the first counts.
[[nodiscard]] Environment environment_from(const std::vector<std::string_view>& assignments);

// Empty when the variable is not set.
[[nodiscard]] std::string_view value_of(const Environment& environment, std::string_view name);
[[nodiscard]] Environment changed(Environment environment, const EnvironmentChange& change);
// The commands that make the change, on one line.
[[nodiscard]] std::string shell_command_for(const EnvironmentChange& change, Shell shell = Shell::posix);

}  // namespace symdoctor
