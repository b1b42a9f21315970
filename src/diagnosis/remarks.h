#pragma once

// Findings that are no fault of a load: what the loader warns of, and what keeps us from an answer.

#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// The context is that of the program's start.
[[nodiscard]] std::vector<Finding> loader_warnings(const LoadContext& context);
// When the model has nothing to say about this launch.
[[nodiscard]] std::optional<Finding> beyond_the_model(const target::LaunchPlan& target, const loader::LinkMap& map);
// These faults are for the absent host to answer.
[[nodiscard]] Finding host_needed(const LoadContext& context, const Faults& faults);
// Adds what another occurrence of the same thing shows.
void widen(Finding& finding, const Finding& other);

// For a file that is past one of symdoctor's own limits. The loader may well take it.
[[nodiscard]] std::optional<Finding> past_a_limit(const LoadContext& context, const Fault& fault);

}  // namespace symdoctor::diagnosis
