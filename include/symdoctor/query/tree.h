#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/model/tree.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

struct TreeOptions {
  bool finds_unused = false;
  bool is_whole = false;  // With the copies that lost, and the files that are only checked in case they are opened.
  bool lists_objects = false;
};

[[nodiscard]] Forest grow_trees(const System& system, const std::vector<target::LaunchPlan>& targets,
                                TreeOptions options);

}  // namespace symdoctor::query
