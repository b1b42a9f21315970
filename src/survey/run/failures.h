#pragma once

#include <vector>

#include "symdoctor/survey/run.h"

namespace symdoctor::survey {

// Something that really failed to load, and that matters.
struct Failure {
  std::size_t load = 0;  // An index into the trace's loads.
  Miss miss;             // As far as the trace shows it.
  loader::Stake stake = loader::Stake::fatal;
  bool is_lazy_call = false;
  bool is_certain = true;       // The trace shows a failure, whatever the model says.
  bool may_be_a_probe = false;  // It counts only because the command failed right after it.
};

// Tells the failures that matter from a program's probing. `launch` has the process's working directory.
[[nodiscard]] std::vector<Failure> failures_in(const loader::Launch& launch, const intake::TracedProcess& trace,
                                               const process::Ending& ending);

// Whether the lookup was the last thing that the loader did for this process.
[[nodiscard]] bool ends_with_lookup(const intake::TracedProcess& trace);

}  // namespace symdoctor::survey
