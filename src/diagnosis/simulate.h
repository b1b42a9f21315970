#pragma once

#include <memory>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

enum class Checks { failures, all };

// The context is that of the program's start.
[[nodiscard]] std::vector<Problem> run_checks(const LoadContext& context, Checks which);

// A target on a changed System. It words nothing and tries no fix, so it never recurses.
struct Simulation {
  target::LaunchPlan plan;
  loader::LinkMap map;
  std::vector<Problem> problems;  // Of the checks. The faults are in the map.
};

// Plans the imports again, since sources and rules may read any variable. Nothing when the target is no longer there.
[[nodiscard]] std::optional<Simulation> simulate(const LoadContext& context, const Change& change, Checks which);

}  // namespace symdoctor::diagnosis
