#include "symdoctor/model/fix.h"

#include <utility>

namespace symdoctor {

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
