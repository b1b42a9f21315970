#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "file_lists.h"

namespace symdoctor::packages {

// The database of the system's package manager.
class SystemPackages {
 public:
  virtual ~SystemPackages() = default;

  // `spellings` are the names under which a package may list one file.
  [[nodiscard]] virtual std::optional<Package> owner(const std::vector<std::string>& spellings) = 0;
  [[nodiscard]] virtual std::vector<Package> installed() = 0;
  [[nodiscard]] virtual std::vector<std::string> files_of(const std::string& name) = 0;
};

template <typename Database>
[[nodiscard]] std::unique_ptr<SystemPackages> read_as(const files::FileSystem& files, Damage& damage) {
  return std::make_unique<Database>(files, damage);
}

// A database may give each package a run of lines, with an empty line after it.
[[nodiscard]] inline std::vector<Bytes> paragraphs_of(Bytes text) {
  std::vector<Bytes> paragraphs;
  for (std::size_t start = 0; (start = text.find_first_not_of('\n', start)) != Bytes::npos;) {
    paragraphs.push_back(text.substr(start, find_bytes(text, "\n\n", start) - start));
    start += paragraphs.back().size();
  }
  return paragraphs;
}

}  // namespace symdoctor::packages
