#pragma once

#include <string>
#include <vector>

#include "symdoctor/intake/request.h"
#include "symdoctor/intake/trace.h"
#include "symdoctor/model/report.h"
#include "symdoctor/process/traced.h"

namespace symdoctor::survey {

// A process in which something failed to load, be it only a probe.
struct Suspect {
  intake::TracedProcess trace;
  std::optional<process::Snapshot> snapshot;
  bool is_the_command = false;
};

// What is kept of a command's traces.
struct Recording {
  std::vector<Suspect> suspects;
  std::size_t processes = 0;
  bool has_the_command = false;  // The command's own process left a trace,
  bool is_whole = true;          // and that goes on to its exit.

  void add(const process::TraceFile& file, std::string_view text);
};

struct Run {
  Report report;
  std::vector<std::string> command;
  process::Ending ending;
  std::size_t processes = 0;
  std::vector<std::string> remarks;  // Lower case, no full stop.
};

[[nodiscard]] Run diagnose_run(const intake::Request& request, const std::vector<std::string>& command,
                               const process::TracedEnding& ending, const Recording& recording);

}  // namespace symdoctor::survey
