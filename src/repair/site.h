#pragma once

#include <string>
#include <vector>

#include "symdoctor/intake/target.h"
#include "symdoctor/journal/journal.h"
#include "symdoctor/model/plan.h"

namespace symdoctor::repair {

// The environment that repairs belong to, and where they are recorded. Both are real paths.
struct Site {
  std::string prefix;  // Empty outside any environment.
  std::string home;    // Empty when there is no place for a journal.
  bool is_conda = false;
};

// The conda environment or venv that a real path lies in; empty for none.
[[nodiscard]] std::string environment_around(const files::FileSystem& files, const std::string& path);

[[nodiscard]] Result<Site> site_for(const intake::Request& request, const intake::Target& target);
// Where --list and --undo look: the environment, and without --python also the user's own journal.
[[nodiscard]] Result<std::vector<Site>> sites_to_review(const intake::Request& request);

[[nodiscard]] RecordedRepair summarize(const Site& site, const journal::Entry& entry, RepairState state);

}  // namespace symdoctor::repair
