#pragma once

// A traced process as a launch that the model can follow.

#include "run/failures.h"
#include "symdoctor/intake/target.h"

namespace symdoctor::survey {

// Its executable, environment and working directory. The executable is empty when it cannot be found.
[[nodiscard]] loader::Launch start_of(const intake::Request& request, const Suspect& suspect);

// With all that it opened, in order. Only the failures have anything at stake.
[[nodiscard]] intake::Target target_of(loader::Launch start, const intake::TracedProcess& trace,
                                       const std::vector<Failure>& failures);

// Whether a miss of the model is the one that the trace shows.
[[nodiscard]] bool is_same_miss(const Miss& traced, const Miss& modelled);

// How the model's account of a failure differs from the trace; empty when it does not.
[[nodiscard]] std::string disagreement(const loader::LinkMap& map, const intake::TracedProcess& trace,
                                       const Failure& failure);

}  // namespace symdoctor::survey
