#pragma once

#include <string>
#include <vector>

#include "symdoctor/report/stored.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

// Something that both sides may have. What a side lacks is empty.
template <typename T>
struct Change {
  std::string name;
  T a;
  T b;
};

struct Difference {
  std::vector<Change<std::string>> launch;  // The verdict and the Python.
  std::vector<Change<std::string>> variables;
  std::vector<Change<std::vector<StoredFile>>> files;
  std::vector<StoredFinding> only_in_a;
  std::vector<StoredFinding> only_in_b;

  [[nodiscard]] bool is_empty() const {
    return launch.empty() && variables.empty() && files.empty() && only_in_a.empty() && only_in_b.empty();
  }
};

// Where either is a scan's, only the findings are compared. A file that lies alike in two prefixes is the same.
[[nodiscard]] Difference compare(const StoredReport& a, const StoredReport& b);

[[nodiscard]] std::string render_text(const Difference& difference, std::string_view name_a, std::string_view name_b,
                                      const Style& style);
[[nodiscard]] std::string render_json(const Difference& difference);

}  // namespace symdoctor::report
