#pragma once

#include <string>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/model/run.h"
#include "symdoctor/process/traced.h"
#include "symdoctor/system/system.h"

namespace symdoctor::run {

[[nodiscard]] Run diagnose_run(const System& system, const std::vector<std::string>& command,
                               const process::TracedEnding& ending);

}  // namespace symdoctor::run
