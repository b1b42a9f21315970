#pragma once

#include <vector>

#include "scene.h"

namespace symdoctor::diagnosis {

// Every fault of the scene's load that is not fallout is in exactly one account.
[[nodiscard]] std::vector<Account> account_for(const Scene& scene);

}  // namespace symdoctor::diagnosis
