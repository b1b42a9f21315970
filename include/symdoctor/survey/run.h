#pragma once

#include <string>
#include <vector>

#include "symdoctor/intake/request.h"
#include "symdoctor/model/report.h"
#include "symdoctor/process/traced.h"

namespace symdoctor::survey {

struct Run {
  Report report;
  std::vector<std::string> command;
  process::Ending ending;
  std::size_t processes = 0;
  std::vector<std::string> remarks;  // Lower case, no full stop.
};

[[nodiscard]] Run diagnose_run(const intake::Request& request, const std::vector<std::string>& command,
                               const process::TracedEnding& ending);

}  // namespace symdoctor::survey
