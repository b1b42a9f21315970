#pragma once

// The scripts that start a root's programs. A vendor's tree often loads only with the variables that these set.

#include <string>
#include <vector>

#include "purpose.h"

namespace symdoctor::scan {

struct Wrappers {
  std::vector<target::LaunchPlan> plans;  // Those that lead to a program of the root, or to nothing.

  struct Tree {
    std::string folder;
    std::optional<std::string> library_path;  // Nothing when its script cannot be followed.
    std::string script;
  };
  std::vector<Tree> trees;

  // The innermost; null for none.
  [[nodiscard]] const Tree* tree_around(const std::string& path) const;
};

[[nodiscard]] Wrappers follow_scripts(const System& system, const target::Target& asked, const ScanRoot& scan_root,
                                      const Purposes& purposes, const std::vector<std::string>& scripts);

}  // namespace symdoctor::scan
