#pragma once

// From accounts to findings: the rules have their say, what shares a cause is folded, and the fixes are tried.

#include <optional>
#include <vector>

#include "scene.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {

// Where a cause shows.
struct Sighting {
  Scene scene;
  Faults faults;
  // The names of the optional opens of that launch whose failure is an error.
  std::vector<std::string> also_at_fault;
};

// An account, with what the rules say of it. The link maps behind it must outlive it.
struct Case {
  Account account;
  Severity severity = Severity::error;
  std::optional<rules::Advice> advice;  // Before any fix is tried. A note may be folded without it.
  std::string fold_key;
  std::vector<Sighting> sightings;  // The account is of the first.
  std::vector<Miss> fallout;
  std::vector<std::string> breaks;
};

[[nodiscard]] Case open_case(const Scene& scene, Account account, Severity severity);

// One case for each cause, the worst and the sharpest first.
[[nodiscard]] std::vector<Case> fold(std::vector<Case> cases);

[[nodiscard]] Finding conclude(const Case& open);

}  // namespace symdoctor::diagnosis
