// musl looks in LD_LIBRARY_PATH, then in the RUNPATH or RPATH of the requester and of every ancestor, then in its
// system path. It has no cache and no subfolders.

#include <algorithm>
#include <array>
#include <cerrno>

#include "stages.h"
#include "symdoctor/base/text.h"

namespace symdoctor::loader {
namespace {

std::vector<std::pair<std::string, Place>> folders_of(const LinkMap& map, std::optional<ObjectId> requester) {
  std::vector<std::pair<std::string, Place>> folders;
  for (const std::string_view entry : fields(map.config->library_path, ":\n")) {
    folders.emplace_back(entry, Place{.source = FoundBy::library_path, .entry = std::string(entry)});
  }
  for (std::optional<ObjectId> id = requester; id; id = map.objects[*id].parent) {
    const elf::Links& links = map.objects[*id].links;
    const std::string_view list = links.runpath.value_or(links.rpath.value_or(""));
    if (!expand_tokens(map, *id, list)) {
      continue;  // One unknown token voids the whole string.
    }
    for (const std::string_view entry : fields(list, ":\n")) {
      folders.emplace_back(expand_tokens(map, *id, entry).value_or(""),
                           Place{links.runpath ? FoundBy::runpath : FoundBy::rpath, id, std::string(entry)});
    }
  }
  for (const std::string& folder : map.runtime.default_folders) {
    folders.emplace_back(folder, Place{.source = FoundBy::default_folder, .entry = folder});
  }
  return folders;
}

}  // namespace

bool is_musl_own_name(std::string_view name) {
  constexpr std::array k_starts = {"libc.", "libm.", "libpthread.", "librt.", "libdl.", "libutil.", "libxnet."};
  return std::any_of(k_starts.begin(), k_starts.end(), [name](const char* start) { return name.starts_with(start); });
}

std::vector<Attempt> search_as_musl(const LinkMap& map, std::optional<ObjectId> requester, const std::string& name,
                                    Extent extent) {
  if (contains(name, "/")) {
    return {try_path(map, name, {.source = FoundBy::path})};
  }
  std::vector<Attempt> attempts;
  for (const auto& [folder, place] : folders_of(map, requester)) {
    Attempt& attempt = attempts.emplace_back(try_path(map, folder + "/" + name, place));
    attempt.folder = folder;
    if (attempt.outcome == Outcome::ends_list) {
      const bool goes_on = attempt.error_number == ENOTDIR || attempt.error_number == ENAMETOOLONG;
      attempt.outcome = goes_on ? Outcome::no_folder : Outcome::refused;
    }
    if (extent != Extent::everywhere && (attempt.outcome == Outcome::usable || attempt.outcome == Outcome::refused)) {
      break;
    }
  }
  return attempts;
}

}  // namespace symdoctor::loader
