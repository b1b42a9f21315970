#pragma once

#include <string_view>
#include <vector>

namespace symdoctor::rules {

struct BuiltinFile {
  std::string_view path;  // Below src/rules/builtin.
  std::string_view text;

  [[nodiscard]] bool is_about_loading() const { return path.starts_with("loading/"); }
};

// Sorted by path. The build writes its definition (cmake/EmbedRules.cmake).
[[nodiscard]] std::vector<BuiltinFile> builtin_files();

}  // namespace symdoctor::rules
