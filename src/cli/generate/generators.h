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

// How a shell is told what to offer for an option's value or for a positional argument.
struct Offers {
  std::string nothing;
  std::string choices;
  std::string files;
  std::string folders;
  std::string programs;
};

[[nodiscard]] std::string offer_for(const Option& option, const Offers& offers);

}  // namespace symdoctor::cli
