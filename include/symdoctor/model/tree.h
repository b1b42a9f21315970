#pragma once

// What `tree` has to say.

#include <optional>
#include <string>
#include <vector>
#include "symdoctor/model/report.h"

namespace symdoctor {

// A place where the loader looks for a name, and what comes of it.
struct Look {
  std::string path;
  std::string source;  // "the RUNPATH of libfoo.so"
  std::string outcome;
};

// One need, or one open. A file's own needs hang below the need that loads it first.
struct Node {
  std::string name;
  std::string path;  // Empty when it is not found.
  std::string real_path;
  std::optional<FoundBy> found_by;
  std::string found_through;
  std::string reason;  // For an open: who asks.
  bool is_repeated = false;
  bool is_unused = false;   // Nothing that its parent refers to is bound to it.
  std::vector<Look> tried;  // For one that is not found.
  std::vector<Look> lost;   // Other copies that the search would have come to.
  std::vector<Node> needs;
};

struct Forest {
  Report report;
  std::vector<std::vector<Node>> trees;  // For each target: its program, and each library that is opened.
};

}  // namespace symdoctor
