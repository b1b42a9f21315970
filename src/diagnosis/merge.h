#pragma once

// From problems to findings: the rules have their say, what shares a cause is merged, and the fixes are tried.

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
  std::string merge_key;
  std::vector<Occurrence> occurrences;  // The problem is of the first.
  std::vector<Miss> fallout;
};

[[nodiscard]] ProblemGroup group_of(const LoadContext& context, Problem problem);

// One group for each cause. The worst problem stands for it, and among equals that of the most specific cause.
[[nodiscard]] std::vector<ProblemGroup> merge_groups(std::vector<ProblemGroup> groups);

[[nodiscard]] Finding conclude(const ProblemGroup& open);

}  // namespace symdoctor::diagnosis
