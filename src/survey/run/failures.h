#pragma once

#include <vector>

#include "symdoctor/intake/trace.h"
#include "symdoctor/loader/launch.h"
#include "symdoctor/model/miss.h"
#include "symdoctor/process/traced.h"

namespace symdoctor::survey {

// An open that really failed, and that matters.
struct Failure {
  std::size_t open = 0;  // An index into the process's opens.
  Miss miss;
  loader::Stake stake = loader::Stake::fatal;
  bool may_be_a_probe = false;  // It counts only because the command failed right after it.
};

// Tells the failures that matter from a program's probing.
[[nodiscard]] std::vector<Failure> failures_in(const intake::TracedProcess& process,
                                               const process::TracedEnding& ending);

// What one message of dlerror is about.
[[nodiscard]] Miss miss_in(const std::string& message);

}  // namespace symdoctor::survey
