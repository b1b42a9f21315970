#pragma once

#include <string>
#include <vector>

#include "symdoctor/baseline/stored.h"

namespace symdoctor::baseline {

// Something that both sides may have. What a side lacks is empty.
template <typename T>
struct DiffEntry {
  std::string name;
  T a;
  T b;
};

struct Difference {
  std::vector<DiffEntry<std::string>> launch;  // The verdict and the Python.
  std::vector<DiffEntry<std::string>> variables;
  std::vector<DiffEntry<std::vector<StoredFile>>> files;
  std::vector<StoredFinding> only_in_a;
  std::vector<StoredFinding> only_in_b;

  [[nodiscard]] bool is_empty() const {
    return launch.empty() && variables.empty() && files.empty() && only_in_a.empty() && only_in_b.empty();
  }
};

// Where either is a scan's, only the findings are compared. A file that lies alike in two prefixes is the same.
[[nodiscard]] Difference compare(const StoredReport& a, const StoredReport& b);

}  // namespace symdoctor::baseline
