#include "symdoctor/model/environment.h"

#include <vector>

#include <fmt/format.h>
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor {

Environment environment_from(const std::vector<std::string_view>& assignments) {
  Environment environment;
  for (const std::string_view text : assignments) {
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string_view value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string_view() : found->second;
}

Environment changed(Environment environment, const EnvironmentChange& change) {
  for (const auto& [name, value] : change) {
    if (value) {
      environment[name] = *value;
    } else {
      environment.erase(name);
    }
  }
  return environment;
}

std::string shell_command_for(const EnvironmentChange& change, Shell shell) {
  std::vector<std::string> commands;
  for (const auto& [name, value] : change) {
    const std::string word = shell_word_for(shell, value.value_or(""));
    if (shell == Shell::csh) {
      commands.push_back(value ? fmt::format("setenv {} {}", shell_word(name), word) : "unsetenv " + shell_word(name));
    } else if (value || shell == Shell::fish) {
      // fish has no `unset`. An empty list does as well, and the line then works in a POSIX shell too.
      commands.push_back(fmt::format("export {}={}", shell_word(name), word));
    } else {
      commands.push_back("unset " + shell_word(name));
    }
  }
  return join(commands, "; ");
}

}  // namespace symdoctor
