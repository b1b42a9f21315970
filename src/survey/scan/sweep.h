#pragma once

#include <vector>

#include "territory.h"

namespace symdoctor::survey {

// Judges each file of the territories as it is really loaded. `scanned` is left empty.
[[nodiscard]] Scan sweep(const intake::Request& request, const ScanOptions& options,
                         const std::vector<Territory>& territories);

}  // namespace symdoctor::survey
