#pragma once

// A cause looks at a complaint and claims the faults that the disk proves to be its own. Each has a file in causes/.

#include <optional>

#include "scene.h"

namespace symdoctor::diagnosis {

using Explainer = std::optional<Account>(const Scene& scene, const Complaint& complaint);

#define SYMDOCTOR_DECLARE(id, name, turn) Explainer id;
#define SYMDOCTOR_SKIP(id, name)
SYMDOCTOR_CAUSES(SYMDOCTOR_DECLARE, SYMDOCTOR_SKIP)
#undef SYMDOCTOR_DECLARE
#undef SYMDOCTOR_SKIP

// The account of a provider that lacks what is missed, however it came to be suspected.
[[nodiscard]] Account lacking(const Scene& scene, const Faults& faults, ObjectId provider);

}  // namespace symdoctor::diagnosis
