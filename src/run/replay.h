#pragma once

#include <vector>

#include "failures.h"
#include "symdoctor/model/report.h"
#include "symdoctor/system/system.h"

namespace symdoctor::run {

// The loader ends a process without a word to the recorder: when it cannot start it, and when a call that is bound
// lazily fails. Only the model can say which file or symbol that was.
struct Suspicion {
  bool of_start = false;
  bool of_lazy_call = false;
};

// Has the model follow what a process opened. It diagnoses the failures that it arrives at too, and the trace has the
// word on the others. The report has no finding when nothing is wrong.
[[nodiscard]] Report diagnose_process(const System& given, const trace::TracedProcess& process,
                                      const std::vector<Failure>& failures, Suspicion suspicion,
                                      const process::TracedEnding& ending);

}  // namespace symdoctor::run
