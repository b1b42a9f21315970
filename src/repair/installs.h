#pragma once

// The package changes of a plan. Each try costs a download, so the search is greedy and bounded.

#include <set>
#include <string>
#include <vector>

#include <map>
#include "sequence.h"
#include "symdoctor/install/stage.h"

namespace symdoctor::repair {

// All the tries of one run, over its plans.
struct Trials {
  install::Scratch scratch;
  std::function<void(const std::string& command)> before_trying;
  std::map<std::string, install::Staged> stagings;  // By command and packages present, so that none is fetched twice.
  std::set<std::string> applied;                    // The commands that the real import has been asked about.
  std::vector<Rejection> rejected;
  std::uint64_t bytes = 0;
  bool is_over = false;

  void reject(const Fix& fix, const std::string& reason);
  [[nodiscard]] bool has_rejected(const Fix& fix) const;
};

// Installs, and then other repairs for what those leave. No repairs when no install helps a target.
[[nodiscard]] RepairSequence installs_for(const Subject& subject, const Report& report, const std::string& choice,
                                          Trials& trials, Neighbours& neighbours);

// What tells one error from another while releases come and go.
[[nodiscard]] std::set<std::pair<Cause, std::string>> errors_in(const Report& report);

}  // namespace symdoctor::repair
