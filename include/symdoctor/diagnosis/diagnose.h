#pragma once

#include <vector>

#include "symdoctor/intake/target.h"
#include "symdoctor/model/report.h"

namespace symdoctor::diagnosis {

// What costs time and is not always shown.
struct Detail {
  bool objects = false;
  bool bindings = false;
};

// Resolves each target, explains what it misses and tries the fixes. One cause is one finding, across targets too.
[[nodiscard]] Report diagnose(const intake::Request& request, const std::vector<intake::Target>& targets,
                              Detail detail = {});

// The launch's part of a report, for commands that have no target. `python` may be null.
[[nodiscard]] LaunchSummary summarize_launch(const intake::Request& request, const python::Interpreter* python);

}  // namespace symdoctor::diagnosis
