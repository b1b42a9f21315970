#pragma once

#include <cstdint>
#include <vector>

#include "location.h"
#include "symdoctor/repair/repair.h"
#include "symdoctor/target/check.h"

namespace symdoctor::repair {

// One look at the target and at the journal.
struct Subject {
  System system;
  std::vector<target::LaunchPlan> targets;
  JournalLocation location;
  std::vector<journal::Entry> journal;
  // What the repairs in the journal will change at the next activation. The launches above have it already.
  EnvironmentChange pending;

  [[nodiscard]] std::uint64_t next_id() const { return journal.empty() ? 1 : journal.back().id + 1; }
  [[nodiscard]] const Environment& environment() const { return system.launch.environment; }
};

[[nodiscard]] Subject look_at_target(const Job& job);

// The diagnosis. With `may_start`, a target in which the model sees no fault is really loaded.
[[nodiscard]] Report examine(const Subject& subject, bool may_start);

enum class Means { files, variables };

// Plans the targets on the System as it would be after the change. Nothing is written.
[[nodiscard]] Result<void> pretend(Subject& subject, const Change& change);

// `id` is the number that it would have in the journal.
[[nodiscard]] Repair repair_for(const Subject& subject, const Finding& finding, const Fix& fix, std::uint64_t id,
                                Means means);
[[nodiscard]] bool is_among(const std::vector<Repair>& repairs, const Fix& fix);

struct Trials;
// With `trials`, the plan may change packages.
[[nodiscard]] Plan make_plan(const Subject& subject, const std::string& choice, Means means, Trials* trials = nullptr);

}  // namespace symdoctor::repair
