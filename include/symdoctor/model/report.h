#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/environment.h"
#include "symdoctor/model/finding.h"

namespace symdoctor {

// From the best to the worst.
enum class Verdict { loads, unknown, fails_later, fails };
enum class FoundBy { program, interpreter, open, preload, path, rpath, library_path, runpath, cache, default_folder };

[[nodiscard]] std::string_view name_of(Verdict verdict);
[[nodiscard]] std::string_view name_of(FoundBy found_by);

struct LaunchSummary {
  std::string python;
  std::string cwd;
  std::string root;
  Environment environment;                           // Only the variables that bear on loading.
  std::optional<std::vector<PackageMove>> supposed;  // With --with.
};

struct ObjectSummary {
  std::string path;  // As the loader opens it.
  OwnedFile file;
  std::string soname;
  FoundBy found_by = FoundBy::program;
  std::string needed_by;
};

struct BindingSummary {
  std::string object;
  std::string symbol;
  std::string version;
  std::string provider;  // Empty for a weak reference that nothing defines.

  auto operator<=>(const BindingSummary&) const = default;
};

struct TargetReport {
  std::string path;
  std::string module;  // When the target was named as a Python module.
  Verdict verdict = Verdict::loads;
  std::string host;
  std::string loader_error;
  bool was_started = false;  // By --check.
  std::size_t object_count = 0;
  std::optional<std::vector<ObjectSummary>> objects;
  std::optional<std::vector<BindingSummary>> bindings;
};

// What every command that diagnoses has to say. A command with more to say wraps this in a struct of its own.
struct Report {
  LaunchSummary launch;
  std::vector<std::string> assumptions;  // Lower case, no full stop.
  std::vector<std::string> unchecked;    // What may change the answer, and was not looked at.
  std::vector<TargetReport> targets;
  std::vector<Finding> findings;
  bool had_errors = false;  // Before --ignore and a baseline accepted any.
};

// The worst of the targets; with no target, `fails` when a finding is an error.
[[nodiscard]] Verdict verdict_of(const Report& report);

}  // namespace symdoctor
