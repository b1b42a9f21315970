#pragma once

// What `run` has to say.

#include <string>
#include <vector>
#include "symdoctor/model/report.h"

namespace symdoctor {

struct Run {
  Report report;
  std::vector<std::string> command;
  int status = 0;  // Or the signal that ended the command.
  bool is_signalled = false;
  std::size_t processes = 0;
  std::vector<std::string> remarks;  // Lower case, no full stop.
};

}  // namespace symdoctor
