#pragma once

// What the rules say of a problem, and how much of that outweighs what the disk shows.

#include <optional>

#include "context.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {

// The advice on the first of the faults that a rule knows.
[[nodiscard]] std::optional<rules::Advice> ask_rules(const LoadContext& context, const Problem& problem,
                                                     bool has_verified_fix);

[[nodiscard]] OwnedFile culprit_of(const LoadContext& context, const Problem& problem,
                                   const std::optional<rules::Advice>& advice);

// Gives the finding the rule's id and words, as far as its cause allows.
void take_advice(Finding& finding, const rules::Advice& advice);

}  // namespace symdoctor::diagnosis
