#pragma once

#include <random>
#include <string>
#include <vector>

namespace symdoctor::testing {

// Each is one to five of `parts`, with a slash before each part. The same at every run.
inline std::vector<std::string> random_paths(const std::vector<const char*>& parts) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::string> paths(3000);
  for (std::string& path : paths) {
    for (auto count = 1 + random() % 5; count > 0; --count) {
      path.append("/").append(parts[random() % parts.size()]);
    }
  }
  return paths;
}

}  // namespace symdoctor::testing
