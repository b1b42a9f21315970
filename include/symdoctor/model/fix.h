#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/change.h"
#include "symdoctor/model/environment.h"

namespace symdoctor {

enum class FixKind { environment, edit, stub, link, package, rebuild, advice };

enum class FixStatus {
  verified,  // Resolved again with the fix: it loads, and nothing that resolved before is lost.
  likely,
  manual,
};

[[nodiscard]] std::string_view name_of(FixKind kind);
[[nodiscard]] std::string_view name_of(FixStatus status);

struct Fix {
  std::string id;  // Unique within its finding.
  FixKind kind = FixKind::advice;
  std::string summary;  // Lower case, imperative, no full stop.
  std::string command;  // For what is no Change: one line, already quoted by shell_word(). May be empty.
  FixStatus status = FixStatus::manual;
  Change change;
  // A library that other imports or programs would lose to the one that this fix loads for all of them.
  std::string hides;
};

// A fix that is carried out by hand, and that cannot be tried.
[[nodiscard]] Fix advice(std::string id, std::string summary, std::string command = {}, FixKind kind = FixKind::advice);
[[nodiscard]] Fix environment_fix(std::string id, std::string summary, const EnvironmentChange& change,
                                  FixStatus status = FixStatus::manual);

[[nodiscard]] Fix package_fix(std::string id, std::string summary, Installer installer, PackageRequest request);

}  // namespace symdoctor
