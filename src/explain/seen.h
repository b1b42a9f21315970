#pragma once

#include <optional>

#include "symdoctor/model/report.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"
#include "unseen.h"

namespace symdoctor::explain {

// Whether a finding from the disk is about the error that was pasted.
[[nodiscard]] bool reproduces(const Finding& finding, const ErrorGroup& group);

// The diagnosis of the first thing that the text names and that fails here in the same way. Failing that, the
// group's own finding is told what was tried.
[[nodiscard]] std::optional<Report> reproduce(const System& system, const target::Target& asked, ErrorGroup& group);

// For errors that do not say whose they are: what a scan of the active environment finds with the same misses.
[[nodiscard]] std::optional<Report> search_environment(const System& system, const target::Target& asked,
                                                       const std::vector<const ErrorGroup*>& groups);

}  // namespace symdoctor::explain
