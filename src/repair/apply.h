#pragma once

#include "subject.h"
#include "transaction.h"

namespace symdoctor::repair {

// Adds each repair that it has made to `plan.applied`.
void carry_out(const Lock& lock, const Job& job, const Subject& subject, Plan& plan);

// Takes back all that has been done since the subject was looked at.
[[nodiscard]] bool roll_back(const Lock& lock, const Subject& subject);
// The same if the step throws, since a plan is carried out whole or not at all.
template <typename Step>
auto or_roll_back(const Lock& lock, const Subject& subject, Step step) {
  try {
    return step();
  } catch (const Error& cause) {
    fail("{}; {}", cause.message,
         roll_back(lock, subject) ? "nothing was changed"
                                  : "the repair is incomplete, and `symdoctor fix --undo` takes it back");
  }
}
// Takes back what an earlier run has left half done.
[[nodiscard]] std::vector<RecordedRepair> roll_back_incomplete(const Lock& lock, const JournalLocation& location);

[[nodiscard]] Plan apply_installs(const Job& job, const std::function<bool(const Plan&)>& confirm);

}  // namespace symdoctor::repair
