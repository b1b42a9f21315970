#pragma once

// From problems to findings: the rules have their say, what shares a cause is folded, and the fixes are tried.

#include <optional>
#include <vector>

#include "context.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {

// Where a cause shows.
struct Occurrence {
  LoadContext context;
  Faults faults;
  // The names of the optional opens of that launch whose failure is an error.
  std::vector<std::string> also_at_fault;
};

// A problem, with what the rules say of it. The link maps behind it must outlive it.
struct ProblemGroup {
  Problem problem;
  Severity severity = Severity::error;
  std::optional<rules::Advice> advice;  // Before any fix is tried. A note may be folded without it.
  std::string merge_key;
  std::vector<Occurrence> occurrences;  // The problem is of the first.
  std::vector<Miss> fallout;
  std::vector<std::string> breaks;
};

[[nodiscard]] ProblemGroup group_of(const LoadContext& context, Problem problem, Severity severity);

// One case for each cause, the worst and the sharpest first.
[[nodiscard]] std::vector<ProblemGroup> merge_groups(std::vector<ProblemGroup> groups);

[[nodiscard]] Finding conclude(const ProblemGroup& open);

}  // namespace symdoctor::diagnosis
