#pragma once

// What the rules say of an account, and how much of that outweighs what the disk shows.

#include <optional>

#include "scene.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {

// The advice on the first of the faults that a rule knows.
[[nodiscard]] std::optional<rules::Advice> ask_rules(const Scene& scene, const Account& account, bool has_verified_fix);

// The causes for which the disk shows only that something is missed, and a rule may know why.
[[nodiscard]] bool leaves_the_story_to_rules(Cause cause);

[[nodiscard]] OwnedFile culprit_of(const Scene& scene, const Account& account,
                                   const std::optional<rules::Advice>& advice);

// Gives the finding the rule's id and words, as far as its cause allows.
void take_advice(Finding& finding, const rules::Advice& advice);

}  // namespace symdoctor::diagnosis
