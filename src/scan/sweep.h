#pragma once

#include <vector>

#include "scan_root.h"

namespace symdoctor::scan {

// Judges each file of the roots as it is really loaded. `scanned` is left empty.
[[nodiscard]] Scan sweep(const System& system, const target::Target& asked, const ScanOptions& options,
                         const std::vector<ScanRoot>& scan_roots);

}  // namespace symdoctor::scan
