#include "symdoctor/model/environment.h"

#include <vector>

#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor {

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

std::string shell_command_for(const EnvironmentChange& change) {
  std::vector<std::string> commands;
  for (const auto& [name, value] : change) {
    commands.push_back(value ? "export " + shell_word(name) + "=" + shell_word(*value) : "unset " + shell_word(name));
  }
  return join(commands, "; ");
}

}  // namespace symdoctor
