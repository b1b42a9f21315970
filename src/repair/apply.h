#pragma once

#include "subject.h"
#include "symdoctor/repair/transaction.h"

namespace symdoctor::repair {

// Adds each repair that it has made to `plan.applied`.
[[nodiscard]] Result<void> carry_out(const Lock& lock, const Job& job, const Subject& subject, Plan& plan);

// Takes back all that has been done since the subject was looked at.
[[nodiscard]] bool roll_back(const Lock& lock, const Subject& subject);
// The same after an error, since a plan is carried out whole or not at all.
[[nodiscard]] Error after_failure(const Lock& lock, const Subject& subject, const Error& cause);
// Takes back what an earlier run has left half done.
[[nodiscard]] Result<std::vector<RecordedRepair>> roll_back_incomplete(const Lock& lock,
                                                                       const JournalLocation& location);

[[nodiscard]] Result<Plan> apply_installs(const Job& job, const std::function<bool(const Plan&)>& confirm);

}  // namespace symdoctor::repair
