#pragma once

// Faults that prove nothing, because of what symdoctor cannot see. They make the verdict `unknown`.

#include <optional>

#include "context.h"

namespace symdoctor::diagnosis {

// These faults are for the absent host to answer.
[[nodiscard]] Problem host_needed(const LoadContext& context, const Faults& faults);
// For a file that is past one of symdoctor's own limits. The loader may well take it.
[[nodiscard]] std::optional<Problem> past_a_limit(const LoadContext& context, const Fault& fault);

}  // namespace symdoctor::diagnosis
