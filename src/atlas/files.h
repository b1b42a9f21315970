#pragma once

#include <string_view>
#include <vector>

namespace symdoctor::atlas {

struct File {
  std::string_view name;
  std::string_view bytes;
};

// atlas/releases.txt, then the files of atlas/names. cmake/Atlas.cmake writes the definition.
[[nodiscard]] std::vector<File> embedded_files();

}  // namespace symdoctor::atlas
