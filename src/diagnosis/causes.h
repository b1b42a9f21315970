#pragma once

// A cause looks at a group and claims the faults that the disk proves to be its own. Each has a file in causes/.

#include <optional>

#include "context.h"

namespace symdoctor::diagnosis {

using Explainer = std::optional<Problem>(const LoadContext& context, const FaultGroup& group);

#define SYMDOCTOR_DECLARE(id, name, turn, ...) Explainer id;
#define SYMDOCTOR_SKIP(id, name)
SYMDOCTOR_CAUSES(SYMDOCTOR_DECLARE, SYMDOCTOR_SKIP)
#undef SYMDOCTOR_DECLARE
#undef SYMDOCTOR_SKIP

// The problem of a provider that lacks what is missed, however it came to be suspected.
[[nodiscard]] Problem lacking(const LoadContext& context, const Faults& faults, ObjectId provider);

}  // namespace symdoctor::diagnosis
