#pragma once

// What loads today and may not tomorrow. The context is that of the start of a launch that gets to its end.

#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

[[nodiscard]] std::vector<Finding> duplicate_runtimes(const LoadContext& context);
[[nodiscard]] std::vector<Finding> fragile_paths(const LoadContext& context, Severity severity);

}  // namespace symdoctor::diagnosis
