#include "symdoctor/loader/disk.h"

#include <algorithm>
#include <climits>
#include <map>
#include <utility>

#include <sys/resource.h>
#include "resolve_memo.h"
#include "symdoctor/base/exhausted.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/result.h"
#include "symdoctor/base/text.h"
#include "symdoctor/files/shed.h"

namespace symdoctor::loader {

namespace {

// Through `$ORIGIN/..`, each file of a tree has its own spelling of the same folder. One lookup does for them all.
std::string without_detours(const Disk& disk, const std::string& path) {
  if (!contains(path, "/../") || path.ends_with('/') || path.size() >= PATH_MAX) {
    return path;
  }
  const std::string folder(dir_name(path));
  return disk.is_folder(folder) ? join_path(disk.real_path(folder), base_name(path)) : path;
}

}  // namespace

struct Disk::Memory {
  Memo<ParsedFile, files::FileId, std::map> images;
  Memo<files::Outcome<const ParsedFile*>> paths;
  Memo<Listing> listings;
  Memo<bool> folders;
  Memo<std::string> real_paths;
  ResolveMemo memo;

  // What a listing that was read earlier says of a path, which spares a call.
  [[nodiscard]] std::optional<files::FileType> listed_type(const std::string& path) const {
    const Listing* listing = listings.find(std::string(dir_name(path)));
    if (listing == nullptr || !*listing) {
      return std::nullopt;
    }
    const std::string_view name = base_name(path);
    const auto entry = std::partition_point((*listing)->begin(), (*listing)->end(),
                                            [name](const files::Entry& one) { return one.name < name; });
    return entry != (*listing)->end() && entry->name == name ? std::optional(entry->type) : std::nullopt;
  }
};

Disk::Disk(std::shared_ptr<const files::FileSystem> files)
    : m_files(std::move(files)), m_memory(std::make_unique<Memory>()) {}

Disk::~Disk() = default;

files::Outcome<const ParsedFile*> Disk::image(const std::string& path) const {
  files::shed_mapped_pages();
  return m_memory->paths.get(path, [&]() -> files::Outcome<const ParsedFile*> {
    if (const std::string plain = without_detours(*this, path); plain != path) {
      return image(plain);
    }
    const files::Outcome<files::Contents> contents = m_files->read(path);
    if (!contents) {
      return pass_on(contents);
    }
    return &m_memory->images.get(contents->status.id,
                                 [&] { return ParsedFile{*contents, elf::parse(contents->bytes)}; });
  });
}

const elf::File* Disk::elf_file(const std::string& path) const {
  const files::Outcome<const ParsedFile*> found = image(path);
  return found && (*found)->file ? &*(*found)->file : nullptr;
}

bool Disk::may_be_of_use(const std::string& path, const std::function<bool(const elf::File&)>& is_of_use) const {
  static const bool k_is_limited = [] {
    rlimit limit{};
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  }();
  if (!k_is_limited || m_memory->paths.find(path) != nullptr) {
    return true;
  }
  try {
    const files::Contents contents = m_files->read_or_empty(path);
    const auto file = elf::parse(contents.bytes);
    return file && is_of_use(*file);
  } catch (const Exhausted&) {
    return false;
  }
}

Bytes Disk::bytes(const std::string& path) const {
  const files::Outcome<const ParsedFile*> found = image(path);
  return found ? (*found)->contents.bytes : Bytes();
}

const Disk::ResolveMemo& Disk::memo() const {
  return m_memory->memo;
}

const Listing& Disk::list(const std::string& folder) const {
  return m_memory->listings.get(folder, [&] { return m_files->list(folder); });
}

const std::vector<files::Entry>& Disk::entries(const std::string& folder) const {
  static const std::vector<files::Entry> k_none;
  const Listing& listing = list(folder);
  return listing ? *listing : k_none;
}

bool Disk::is_listed_as_file(const std::string& path) const {
  return m_memory->listed_type(path) == files::FileType::regular;
}

bool Disk::is_link(const std::string& path) const {
  const std::optional<files::FileType> type = m_memory->listed_type(path);
  return type ? type == files::FileType::symlink : m_files->read_link(path).has_value();
}

bool Disk::is_folder(const std::string& path) const {
  return m_memory->folders.get(path, [&] {
    const std::string plain = without_detours(*this, path);
    return plain != path ? is_folder(plain)
                         : m_memory->listed_type(path) == files::FileType::directory || m_files->is_folder(path);
  });
}

std::string Disk::real_path(const std::string& path) const {
  return m_memory->real_paths.get(path, [&] {
    // Libraries share their folders, so resolving the folder once leaves one call for each file.
    const std::string_view name = base_name(path);
    if (name == ".." && path.size() < PATH_MAX && is_folder(path)) {
      return std::string(dir_name(real_path(std::string(dir_name(path)))));
    }
    if (path.starts_with('/') && path.size() < PATH_MAX && !name.empty() && name != "." && name != "..") {
      std::string real = join_path(real_path(std::string(dir_name(path))), name);
      if (m_memory->listed_type(real).value_or(files::FileType::symlink) != files::FileType::symlink) {
        return real;
      }
      const files::Outcome<std::string> link = m_files->read_link(real);
      if (!link && link.error() == std::errc::invalid_argument) {
        return real;
      }
      // Most links lead to the file beside them.
      if (std::string beside = join_path(dir_name(real), link.value_or("/"));
          link && link->find('/') == std::string::npos &&
          m_files->read_link(beside) == tl::unexpected(std::errc::invalid_argument) && !link->starts_with('.')) {
        return beside;
      }
    }
    return m_files->real_path_or_same(path);
  });
}

}  // namespace symdoctor::loader
