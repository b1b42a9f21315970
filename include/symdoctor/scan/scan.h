#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/model/scan.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::scan {

struct ScanOptions {
  std::vector<std::string> paths;  // With none: --python's environment, else all of --root, else the active one.
  std::vector<std::string> excludes;
  std::vector<std::string> required;  // Globs for files that must load, though nothing is known to use them.
  std::function<Result<System>(const std::string& path)> open_image;  // Without it, an image is a plain file.
  unsigned threads = 0;
  std::function<bool(const Miss&)> was_seen;  // See diagnosis::Detail.
  // Work that has been done, and work that has come to light, since the last call. Called from any thread.
  std::function<void(std::size_t done, std::size_t found)> on_progress = [](std::size_t, std::size_t) {};
};

// An error when a path does not exist, or when nothing at all could be read.
[[nodiscard]] Result<Scan> scan(System system, const target::Target& asked, const ScanOptions& options);

}  // namespace symdoctor::scan
