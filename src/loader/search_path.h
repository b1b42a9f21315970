#pragma once

// One list of folders, such as LD_LIBRARY_PATH or an RPATH, as a process searches it again and again.

#include <atomic>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "symdoctor/loader/link_map.h"

namespace symdoctor::loader {

struct SearchDir {
  std::string folder;  // With its tokens expanded.
  std::string entry;
};

// Which stops have which names, from one listing of each folder.
struct DirectoryIndex {
  std::unordered_multimap<std::string, std::size_t> dirs;  // By lower-case name: some file systems ignore case.
  std::vector<std::size_t> doubtful;                       // Where a listing does not tell.
};

class SearchPath {
 public:
  SearchPath(const LinkMap& map, std::string_view list, std::string_view separators, ObjectId owner);

  [[nodiscard]] const std::vector<SearchDir>& dirs() const { return m_dirs; }
  // The positions of the stops that are worth a try. Each of the others is known not to have the name.
  [[nodiscard]] std::vector<std::size_t> shortlist(const LinkMap& map, const std::string& name) const;
  [[nodiscard]] std::vector<std::size_t> whole() const;

 private:
  std::vector<SearchDir> m_dirs;
  mutable std::atomic<std::size_t> m_tries = 0;
  mutable std::atomic<const DirectoryIndex*> m_index = nullptr;
};

}  // namespace symdoctor::loader
