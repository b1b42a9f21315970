#pragma once

// What is made from the commands' definitions for other programs to read. Each is in the file of its name.

#include <string>
#include <vector>

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

[[nodiscard]] std::string man_page(const std::vector<Command>& commands);
[[nodiscard]] std::string bash_completions(const std::vector<Command>& commands);
[[nodiscard]] std::string zsh_completions(const std::vector<Command>& commands);
[[nodiscard]] std::string fish_completions(const std::vector<Command>& commands);

// What a shell can offer for an option's value or for a positional argument.
enum class Offer { nothing, choices, files, folders, programs };
[[nodiscard]] Offer offer_for(const Option& option);

}  // namespace symdoctor::cli
