// glibc looks for a name with no slash in this order:
//   1. only if the requester has no RUNPATH: its RPATH, its parent's and so on up, then the program's;
//   2. LD_LIBRARY_PATH;
//   3. the requester's own RUNPATH, which nobody inherits;
//   4. ld.so.cache;
//   5. the default folders.

#include "symdoctor/loader/search.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

class Search {
 public:
  Search(const LinkMap& map, const std::string& name, Extent extent) : m_map(map), m_name(name), m_extent(extent) {}

  // Each of these does nothing once the search is decided.
  void in_rpaths(ObjectId requester) {
    bool has_reached_program = false;
    for (std::optional<ObjectId> id = requester; id; id = m_map.objects[*id].parent) {
      in_list(m_map.objects[*id].links.rpath.value_or(""), ":", FoundBy::rpath, id);
      has_reached_program |= *id == 0;
    }
    if (!has_reached_program) {
      in_list(m_map.objects[0].links.rpath.value_or(""), ":", FoundBy::rpath, 0);
    }
  }

  void in_list(std::string_view list, std::string_view separators, FoundBy source, std::optional<ObjectId> owner) {
    if (m_is_over || list.empty()) {
      return;
    }
    const SearchPath& route = *m_map.config->routes->get({source, m_map.objects[owner.value_or(0)].path}, [&] {
      return std::make_unique<SearchPath>(m_map, list, separators, owner.value_or(0));
    });
    for (const std::size_t at : m_extent == Extent::everywhere ? route.whole() : route.shortlist(m_map, m_name)) {
      if (const SearchDir& stop = route.dirs()[at]; !in_folder(stop.folder, {source, owner, stop.entry})) {
        return;
      }
    }
  }

  void in_cache(bool skips_default_folders) {
    const LoaderConfig& config = *m_map.config;
    if (m_is_over || is_secure_preload()) {
      return;
    }
    const Place place{.source = FoundBy::cache, .entry = m_map.runtime.cache_path};
    const std::optional<std::string_view> path = config.cache.find(m_name, config.cache_filter);
    if (!path) {
      note({.place = place, .outcome = Outcome::no_folder});
    } else if (skips_default_folders && is_in_default_folder(*path)) {
      note(
          {.path = std::string(*path), .place = place, .outcome = Outcome::skipped, .reason = "ruled out by NODEFLIB"});
    } else {
      note(try_path(m_map, std::string(*path), place));
    }
  }

  void in_default_folders() {
    for (const std::string& folder : m_map.runtime.default_folders) {
      if (m_is_over || !in_folder(folder, {.source = FoundBy::default_folder, .entry = folder})) {
        return;
      }
    }
  }

  [[nodiscard]] std::vector<Attempt> attempts() && { return std::move(m_attempts); }

 private:
  // Returns whether the rest of the list is tried.
  bool in_folder(const std::string& folder, const Place& place) {
    // glibc finds out once whether an absolute folder exists. A relative one may come and go with the working folder.
    if (folder.starts_with('/') && !has_folder(folder)) {
      note({.path = join_path(folder, m_name),
            .place = place,
            .folder = folder,
            .outcome = Outcome::no_folder,
            .error_number = ENOENT});
      return true;
    }
    for (const std::string& subfolder : m_map.config->subfolders) {
      if (!subfolder.empty() && !has_folder(join_path(folder, subfolder.substr(0, subfolder.find('/'))))) {
        continue;
      }
      Attempt attempt = try_path(m_map, join_path(join_path(folder, subfolder), m_name), place);
      attempt.folder = folder;
      temper(attempt, subfolder.empty());
      const bool ends_list = attempt.outcome == Outcome::ends_list;
      if (subfolder.empty() || attempt.outcome != Outcome::absent) {
        note(std::move(attempt));
      }
      if (m_is_over || ends_list) {
        return false;
      }
    }
    return true;
  }

  void temper(Attempt& attempt, bool is_last_of_folder) const {
    const bool is_forgiven = attempt.error_number == ENOTDIR && m_map.runtime.release >= 39;
    if (attempt.outcome == Outcome::ends_list && (!is_last_of_folder || is_forgiven)) {
      attempt.outcome = Outcome::skipped;
    }
    if (attempt.outcome == Outcome::usable && is_secure_preload() && attempt.image != nullptr &&
        (attempt.image->contents.status.mode & S_ISUID) == 0) {
      attempt.outcome = Outcome::skipped;
      attempt.reason = "not set-user-ID, as a preload of a privileged program must be";
    }
  }

  void note(Attempt attempt) {
    m_is_over =
        m_extent < Extent::every_file && (attempt.outcome == Outcome::usable || attempt.outcome == Outcome::refused);
    m_attempts.push_back(std::move(attempt));
  }

  [[nodiscard]] bool has_folder(const std::string& folder) const {
    return m_map.launch->disk->is_folder(join_path(m_map.launch->cwd, folder));
  }

  [[nodiscard]] bool is_secure_preload() const { return m_extent == Extent::preload && m_map.config->is_secure; }

  [[nodiscard]] bool is_in_default_folder(std::string_view path) const {
    const std::vector<std::string>& folders = m_map.runtime.default_folders;
    return std::any_of(folders.begin(), folders.end(), [path](const auto& folder) { return is_under(path, folder); });
  }

  const LinkMap& m_map;
  const std::string& m_name;
  Extent m_extent;
  bool m_is_over = false;
  std::vector<Attempt> m_attempts;
};

}  // namespace

std::vector<Attempt> search_as_glibc(const LinkMap& map, ObjectId requester, const std::string& name, Extent extent) {
  if (contains(name, "/")) {
    return {try_path(map, name, {.source = FoundBy::path})};
  }
  const Object& object = map.objects[requester];
  Search search(map, name, extent);
  if (!object.links.runpath) {
    search.in_rpaths(requester);
  }
  search.in_list(map.config->library_path, ":;", FoundBy::library_path, std::nullopt);
  search.in_list(object.links.runpath.value_or(""), ":", FoundBy::runpath, requester);
  search.in_cache(object.file->skips_default_folders);
  if (!object.file->skips_default_folders) {
    search.in_default_folders();
  }
  return std::move(search).attempts();
}

std::vector<Attempt> trace_search(const LinkMap& map, ObjectId requester, std::string_view name, Trace trace) {
  if (map.runtime.libc == Libc::musl) {
    return search_as_musl(map, requester, std::string(name), Extent::everywhere);
  }
  const std::optional<std::string> expanded = expand_tokens(map, requester, name);
  return expanded ? search_as_glibc(map, requester, *expanded,
                                    trace == Trace::places ? Extent::everywhere : Extent::every_file)
                  : std::vector<Attempt>();
}

const Attempt* deciding_attempt(const std::vector<Attempt>& attempts) {
  return first_where(attempts, [](const Attempt& attempt) {
    return attempt.outcome == Outcome::usable || attempt.outcome == Outcome::refused;
  });
}

std::vector<std::string> cached_libraries(const LinkMap& map) {
  std::vector<std::string> paths;
  for (std::size_t index = 0; index < map.config->cache.size(); ++index) {
    if (const std::optional<CacheEntry> entry = map.config->cache.at(index)) {
      paths.emplace_back(entry->path);
    }
  }
  return paths;
}

bool is_secure(const LinkMap& map) {
  return map.config->is_secure;
}

}  // namespace symdoctor::loader
