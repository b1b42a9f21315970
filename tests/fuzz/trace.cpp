#include "symdoctor/intake/trace.h"

#include "fuzz.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  for (const intake::TracedProcess& process : intake::read_trace(input)) {
    require(!process.loads.empty(), "a process has a start");
    for (std::size_t i = 1; i < process.loads.size(); ++i) {
      require(!process.loads[i].files.empty(), "a dlopen names what it opened");
      require(process.is_forked || !process.loads[i].is_inherited, "only a fork inherits");
    }
  }
}

}  // namespace symdoctor::fuzzing
