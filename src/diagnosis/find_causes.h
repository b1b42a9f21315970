#pragma once

#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// Every fault of the context's load that is not fallout is in exactly one problem.
[[nodiscard]] std::vector<Problem> find_causes(const LoadContext& context);

}  // namespace symdoctor::diagnosis
