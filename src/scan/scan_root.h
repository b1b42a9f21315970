#pragma once

// What there is to scan below a folder.

#include <string>
#include <vector>

#include "symdoctor/scan/scan.h"
#include "symdoctor/target/target.h"

namespace symdoctor::scan {

// Files that are judged together.
struct ScanRoot {
  std::string root;
  Python python;  // The environment that they lie in; may be null.
  // The user pointed at these files, and not at an environment or an image that happens to hold them.
  bool is_named = false;
  std::vector<std::string> modules;  // Top-level ones.
  std::vector<std::string> files;    // Those that may be programs or libraries.
  std::vector<std::string> wheels;
  std::vector<std::string> environments;  // Folders below the root, which are roots of their own.
  std::vector<Finding> findings;
};

// Whether the folder is a virtual environment, a conda prefix or a Python installation of its own.
[[nodiscard]] bool has_own_python(const files::FileSystem& files, const std::string& folder);

// By name or by path, as --exclude and --require take them.
[[nodiscard]] bool is_matched(const System& system, const std::vector<std::string>& globs, const std::string& root,
                              const std::string& path);
[[nodiscard]] bool is_excluded(const System& system, const ScanOptions& options, const std::string& root,
                               const std::string& path);

// Where a distribution's packages put their files.
[[nodiscard]] bool is_in_system_folder(std::string_view path);

// Adds what lies below the folder. Symlinks to folders are not followed.
void explore(const System& system, const ScanOptions& options, const std::string& folder, ScanRoot& scan_root);

// Adds the top-level modules that lie below `folder` or hold it; with no folder, all of them.
void add_modules(const System& system, const ScanOptions& options, const std::string& folder, ScanRoot& scan_root);

// `reason` follows a colon: "Permission denied".
[[nodiscard]] Finding unreadable(const std::string& path, std::string_view reason);

// A warning that something went unchecked.
[[nodiscard]] Finding unchecked(std::string rule, const std::string& path, std::string title, std::string explanation);

}  // namespace symdoctor::scan
