#include "symdoctor/model/fix.h"

#include <utility>

namespace symdoctor {

std::string command_of(const Fix& fix, Shell shell) {
  const std::string posix = shell_command_for(fix.environment);
  return fix.command.ends_with(posix)
             ? fix.command.substr(0, fix.command.size() - posix.size()) + shell_command_for(fix.environment, shell)
             : fix.command;
}

Fix advice(std::string id, std::string summary, std::string command, FixKind kind) {
  return {.id = std::move(id), .kind = kind, .summary = std::move(summary), .command = std::move(command)};
}

Fix environment_fix(std::string id, std::string summary, const EnvironmentChange& change, FixStatus status) {
  return {.id = std::move(id),
          .kind = FixKind::environment,
          .summary = std::move(summary),
          .command = shell_command_for(change),
          .status = status,
          .environment = change};
}

}  // namespace symdoctor
