#pragma once

#include <vector>

#include "symdoctor/loader/launch.h"
#include "symdoctor/model/miss.h"
#include "symdoctor/process/traced.h"
#include "symdoctor/trace/trace.h"

namespace symdoctor::run {

// An open that really failed, and that matters.
struct Failure {
  std::size_t open = 0;  // An index into the process's opens.
  Miss miss;
  OnFailure on_failure = OnFailure::fatal;
  bool may_be_a_probe = false;  // It counts only because the command failed right after it.
};

// Tells the failures that matter from a program's probing.
[[nodiscard]] std::vector<Failure> failures_in(const trace::TracedProcess& process,
                                               const process::TracedEnding& ending);

// What one message of dlerror is about.
[[nodiscard]] Miss miss_in(const std::string& message);

}  // namespace symdoctor::run
