#pragma once

// What loads today and may not tomorrow. The scene is that of the start of a launch that gets to its end.

#include <vector>

#include "scene.h"

namespace symdoctor::diagnosis {

[[nodiscard]] std::vector<Finding> duplicate_runtimes(const Scene& scene);
[[nodiscard]] std::vector<Finding> fragile_paths(const Scene& scene, Severity severity);

}  // namespace symdoctor::diagnosis
