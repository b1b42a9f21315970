#pragma once

// Running a user's command under the loader's own trace, as if symdoctor were not there.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/process/child.h"
#include "symdoctor/process/inspect.h"

namespace symdoctor::process {

struct TracedCommand {
  std::vector<std::string> arguments;  // The first is looked for as a shell would.
  Environment environment;
  std::string cwd;
  std::string categories;  // For LD_DEBUG.
};

// What the loader wrote for one process id, and for the forks of that process.
struct TraceFile {
  int pid = 0;
  std::string path;
  bool is_the_command = false;
  std::vector<Snapshot> snapshots;  // Taken as it started a program, if it lived long enough.
};

struct TracedEnding {
  Ending ending;
  int start_error = 0;  // The errno of exec. The ending is then a shell's 126 or 127.
};

// The streams, the terminal and signals pass through. `take` is given each file, the oldest first, once the command has
// ended; the files are removed after that. Call this only while the program has one thread.
[[nodiscard]] Result<TracedEnding> run_traced(const TracedCommand& command,
                                              const std::function<void(const TraceFile&)>& take);

// Dies of the same signal, so that a shell sees what it would have seen. Returns the status where there is none.
[[nodiscard]] int end_like(const Ending& ending);

}  // namespace symdoctor::process
