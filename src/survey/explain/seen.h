#pragma once

#include <optional>

#include "explain/unseen.h"
#include "symdoctor/intake/request.h"
#include "symdoctor/model/report.h"

namespace symdoctor::survey {

// Whether a finding from the disk is about the error that was pasted.
[[nodiscard]] bool reproduces(const Finding& finding, const Incident& incident);

// The diagnosis of the first thing that the text names and that fails here in the same way. Failing that, the
// incident's own finding is told what was tried.
[[nodiscard]] std::optional<Report> reproduce(const intake::Request& request, Incident& incident);

}  // namespace symdoctor::survey
