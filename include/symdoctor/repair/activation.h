#pragma once

// A lasting change to a variable, as the scripts that conda sources when an environment is activated and deactivated.
// They edit whatever value they meet, so that a module loaded next week is not lost to the value of today.

#include <cstdint>
#include <string>
#include <vector>

#include "symdoctor/journal/journal.h"
#include "symdoctor/model/environment.h"

namespace symdoctor::repair {

using journal::ListEdit;

// The smallest edits that turn the values of `now` into those of `change`.
[[nodiscard]] std::vector<ListEdit> edits_for(const Environment& now, const EnvironmentChange& change);
// What the scripts make of these variables.
[[nodiscard]] Environment activated(Environment environment, const std::vector<ListEdit>& edits);
// "drops /a from LD_LIBRARY_PATH"
[[nodiscard]] std::string describe(const std::vector<ListEdit>& edits);

struct Script {
  std::string path;
  std::string text;
  bool is_for_activation = false;
};

// Those for deactivation come first, so that no activation is ever without its way back.
[[nodiscard]] std::vector<Script> activation_scripts(const std::string& prefix, std::uint64_t id,
                                                     const std::vector<ListEdit>& edits);

// What deactivation would do in a shell with these variables. Empty where the scripts have not run.
[[nodiscard]] EnvironmentChange deactivation(const Environment& environment, const journal::Entry& entry);

}  // namespace symdoctor::repair
