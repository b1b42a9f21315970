// Running a user's command with the recorder, as if symdoctor were not there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/process/child.h"

namespace symdoctor::process {

struct TracedCommand {
  std::vector<std::string> arguments;  // The first is looked for as a shell would.
  Environment environment;
  std::string cwd;
};

struct TracedEnding {
  Ending ending;
  int start_error = 0;                 // The errno of exec. The ending is then a shell's 126 or 127.
  std::string trace;                   // See trace_format.h.
  std::string obstacle;                // Why no program could be watched; empty when one could.
  std::optional<std::string> printed;  // The end of its stderr, where that could be read.
};

// The streams, the terminal and signals pass through. Call this only while the program has one thread.
[[nodiscard]] Result<TracedEnding> run_traced(const TracedCommand& command);

// Dies of the same signal, so that a shell sees what it would have seen. Returns the status where there is none.
[[nodiscard]] int end_like(const Ending& ending);

}  // namespace symdoctor::process
