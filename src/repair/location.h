#pragma once

#include <string>
#include <vector>

#include "symdoctor/journal/journal.h"
#include "symdoctor/model/plan.h"
#include "symdoctor/target/target.h"

namespace symdoctor::repair {

// The environment that repairs belong to, and where they are recorded. Both are real paths.
struct JournalLocation {
  std::string prefix;  // Empty outside any environment.
  std::string home;    // Empty when there is no place for a journal.
  bool is_conda = false;
};

// The conda environment or venv that a real path lies in; empty for none.
[[nodiscard]] std::string environment_around(const files::FileSystem& files, const std::string& path);

[[nodiscard]] JournalLocation location_for(const System& system, const target::LaunchPlan& target);
// Where --list and --undo look: the environment, and without --python also the user's own journal.
[[nodiscard]] std::vector<JournalLocation> locations_to_review(const System& system, const std::string& option);

[[nodiscard]] RecordedRepair summarize(const JournalLocation& location, const journal::Entry& entry, RepairState state);

}  // namespace symdoctor::repair
