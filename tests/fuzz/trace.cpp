#include "symdoctor/trace/trace.h"

#include "fuzz.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  for (const trace::TracedProcess& process : trace::read_trace(input).processes) {
    require(process.watch <= process::Watch::debugged, "a reason is one that has words");
    for (const trace::TracedOpen& open : process.opens) {
      require(process.is_forked || !open.is_inherited, "only a fork inherits");
    }
  }
}

}  // namespace symdoctor::fuzzing
