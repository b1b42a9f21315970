#pragma once

// What users keep and hand back: baselines, and reports in JSON.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/model/report.h"

namespace symdoctor::baseline {

inline constexpr int k_baseline_version = 1;

struct Accepted {
  Severity severity = Severity::error;  // The worst that is accepted.
  std::optional<Cause> cause;
};

// By fingerprint.
using Baseline = std::multimap<std::string, Accepted>;

// An error follows a colon.
[[nodiscard]] Result<Baseline> read_baseline(std::string_view text);

// Words that a later release may add to, such as severities, stay words.
struct StoredFinding {
  std::string fingerprint;
  std::string rule;
  std::string severity;
  std::string title;
};

struct StoredFile {
  std::string name;  // Its soname, else its base name; for a component of `env`, its name.
  std::string path;
  std::string package;  // "mkl 2024.1.0"
  std::string found_by;

  bool operator==(const StoredFile&) const = default;
};

struct StoredReport {
  bool is_scan = false;
  std::string verdict;
  std::string python;
  Environment environment;
  std::vector<StoredFile> files;
  std::vector<StoredFinding> findings;
};

[[nodiscard]] Result<StoredReport> read_report(std::string_view text);

}  // namespace symdoctor::baseline
