// What the programs of a `run` really opened, as the recorder noted it.
#pragma once

#include <string>
#include <vector>

#include "symdoctor/base/bytes.h"
#include "symdoctor/model/environment.h"
#include "symdoctor/process/trace_format.h"

namespace symdoctor::trace {

// One call of dlopen.
struct TracedOpen {
  std::string name;
  std::string caller;  // Empty for the program.
  bool is_global = false;
  bool is_lazy = false;
  bool is_closed = false;     // It was unloaded again.
  bool is_inherited = false;  // It was made before this process was forked.
  std::string error;          // dlerror's message; empty unless it is known to have failed.
};

// One program in one process.
struct TracedProcess {
  std::string program;  // The ELF file, by the name that it was started under. For a script, its interpreter.
  std::string cwd;
  Environment environment;
  process::Watch watch = process::Watch::watched;
  bool is_the_command = false;  // It runs in the process that `run` started.
  bool is_forked = false;
  bool has_started = false;  // The loader got as far as the constructors.
  bool has_exited = false;   // It ran its destructors.
  std::vector<TracedOpen> opens;
  std::string lookup_error;  // The message of a dlsym that failed, if no open came after it.
};

struct Trace {
  std::vector<TracedProcess> processes;  // The oldest first. A fork is listed only if an open of its own failed.
  bool is_cut = false;
};

// The programs share the memory that this comes from, so any byte may be wrong.
[[nodiscard]] Trace read_trace(Bytes bytes);

}  // namespace symdoctor::trace
