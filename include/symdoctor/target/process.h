#pragma once

// A process that runs, or ran, as the starting point of a launch.

#include <string>

#include "symdoctor/process/inspect.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::target {

// The executable by the name that it was started under, where that can be told. A venv's Python is a link, and only the
// link shows the environment.
[[nodiscard]] std::string executable_as_started(const loader::Launch& launch, const process::Snapshot& snapshot);

// Gives the launch the root, the environment and the working directory of a running process.
[[nodiscard]] Result<process::Snapshot> enter_process(int pid, loader::Launch& launch);

// Makes that process the host, with all that it has mapped open before any other step.
[[nodiscard]] Result<void> add_what_is_loaded(int pid, const process::Snapshot& snapshot, const System& system,
                                              Target& asked);

}  // namespace symdoctor::target
