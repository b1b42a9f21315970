#include "search_path.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <unordered_set>

#include "config.h"
#include "resolve_memo.h"
#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

// A listing takes as long as many failed opens, so a short or seldom used route is walked.
constexpr std::size_t k_least_indexed_dirs = 8;
constexpr std::size_t k_tries_before_index = 1024;

DirectoryIndex make_index(const LinkMap& map, const std::vector<std::string>& folders) {
  const Disk& disk = *map.launch->disk;
  std::unordered_set<std::string_view> subfolders;
  for (const std::string_view subfolder : map.config->subfolders) {
    subfolders.insert(subfolder.substr(0, subfolder.find('/')));
  }
  DirectoryIndex index;
  for (std::size_t at = 0; at < folders.size(); ++at) {
    const Listing& listing = disk.list(folders[at]);
    // The last try leaves the errno that a failure is reported with.
    bool is_doubtful =
        at + 1 == folders.size() || (!listing && listing.error() != std::errc::no_such_file_or_directory);
    for (const files::Entry& entry : disk.entries(folders[at])) {
      is_doubtful |= subfolders.contains(entry.name);
      index.dirs.emplace(lower(entry.name), at);
    }
    if (is_doubtful) {
      index.doubtful.push_back(at);
    }
  }
  return index;
}

const DirectoryIndex& index_of(const LinkMap& map, const std::vector<SearchDir>& dirs) {
  std::vector<std::string> folders;
  folders.reserve(dirs.size());
  for (const SearchDir& stop : dirs) {
    folders.push_back(join_path(map.launch->cwd, stop.folder));
  }
  return map.launch->disk->memo().indexes.get({folders, map.config->subfolders},
                                              [&] { return make_index(map, folders); });
}

}  // namespace

SearchPath::SearchPath(const LinkMap& map, std::string_view list, std::string_view separators, ObjectId owner) {
  std::unordered_set<std::string> seen;
  for (const std::string_view entry : split(list, separators)) {
    std::optional<std::string> folder = expand_tokens(map, owner, entry);
    while (folder && folder->size() > 1 && folder->ends_with('/')) {
      folder->pop_back();
    }
    if (folder && seen.insert(*folder).second) {
      m_dirs.push_back({std::move(*folder), std::string(entry)});
    }
  }
}

std::vector<std::size_t> SearchPath::whole() const {
  std::vector<std::size_t> positions(m_dirs.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::vector<std::size_t> SearchPath::shortlist(const LinkMap& map, const std::string& name) const {
  const auto is_made_up = [&name](const Patch& patch) { return base_name(patch.path) == name; };
  if (m_dirs.size() < k_least_indexed_dirs || m_tries.fetch_add(m_dirs.size()) < k_tries_before_index ||
      !is_library_name(name) || name.size() > NAME_MAX || first_where(map.launch->patches, is_made_up) != nullptr) {
    return whole();
  }
  if (m_index == nullptr) {
    m_index = &index_of(map, m_dirs);
  }
  const DirectoryIndex& index = *m_index;
  std::vector<std::size_t> positions = index.doubtful;
  const auto [first, last] = index.dirs.equal_range(lower(name));
  std::transform(first, last, std::back_inserter(positions), [](const auto& stop) { return stop.second; });
  sort_unique(positions);
  return positions;
}

}  // namespace symdoctor::loader
