#include "symdoctor/model/fix.h"

#include <utility>

namespace symdoctor {

std::string describe(const PackageMove& move) {
  return move.name + " " +
         (move.from.empty()      ? move.to + " (new)"
          : move.to.empty()      ? move.from + " (removed)"
          : move.from == move.to ? move.to + " (reinstalled)"
                                 : move.from + " -> " + move.to);
}

Fix advice(std::string id, std::string summary, std::string command, FixKind kind) {
  return {.id = std::move(id), .kind = kind, .summary = std::move(summary), .command = std::move(command)};
}

Fix environment_fix(std::string id, std::string summary, const EnvironmentChange& change, FixStatus status) {
  return {.id = std::move(id),
          .kind = FixKind::environment,
          .summary = std::move(summary),
          .status = status,
          .change = {.variables = change}};
}

Fix package_fix(std::string id, std::string summary, Installer installer, PackageRequest request) {
  return {.id = std::move(id),
          .kind = request.action == PackageRequest::Action::rebuild ? FixKind::rebuild : FixKind::package,
          .summary = std::move(summary),
          .status = FixStatus::likely,
          .change = {.packages = PackageChange{std::move(installer), std::move(request)}}};
}

}  // namespace symdoctor
