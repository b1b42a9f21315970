#pragma once

// What the paths in a pasted error give away about the machine that it comes from. Nothing here looks at a disk.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/package.h"
#include "symdoctor/paste/paste.h"

namespace symdoctor::paste {

// What is unknown is empty.
struct PathHints {
  std::string python;  // "3.11"
  std::string prefix;  // Of the Python or conda environment.
  bool is_conda = false;
  bool is_user_site = false;
  std::optional<Package> package;  // Whose folder the failing file is in. It has its import name, and rarely a version.
  std::string module;              // The import that failed.
  std::vector<std::string> imported_before;
  std::string machine;            // "aarch64"
  std::vector<Manager> managers;  // Those that seem to be in use, the environment's own first.
};

[[nodiscard]] PathHints path_hints_of(const PastedError& error);

// The conda environment that a path lies in, by the usual names of their folders.
[[nodiscard]] std::string conda_prefix_in(std::string_view path);

// The path without `.` and `..`. That is right unless a symlink comes before a `..`, which a text cannot show.
[[nodiscard]] std::string folded_path(std::string_view path);

}  // namespace symdoctor::paste
