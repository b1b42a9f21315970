// What symdoctor will not write, whatever a diagnosis suggests.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/process/lief.h"
#include "writes.h"

namespace symdoctor::repair {
namespace {

using Kind = journal::FileEdit::Kind;

bool can_write_elf_files() {
  static const bool k_can_start = process::Lief().can_start();
  return k_can_start;
}

// Not every system's records can be read, and a new file has none.
bool is_in_a_system_folder(const std::string& path) {
  constexpr std::array folders{"/bin",     "/sbin",      "/lib",       "/lib32",       "/lib64",   "/usr/bin",
                               "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/sbin"};
  return any_of(folders, [&](const char* folder) { return is_under(path, folder); });
}

// conda and uv can fill an environment with symlinks into their caches.
bool is_in_a_package_cache(const files::FileSystem& files, const std::string& path) {
  for (std::string folder(dir_name(path)); folder.size() > 1; folder = dir_name(folder)) {
    if (files.is_file(join_path(folder, "info/repodata_record.json")) ||
        (glob_matches("archive-v{version:#}", base_name(folder)) &&
         files.is_file(join_path(folder, "../CACHEDIR.TAG")))) {
      return true;
    }
  }
  return false;
}

std::string obstacle_to_writing_in(std::string folder) {
  while (folder.size() > 1 && access(folder.c_str(), F_OK) != 0 && errno == ENOENT) {
    folder = dir_name(folder);
  }
  if (access((folder + "/").c_str(), W_OK | X_OK) != 0) {
    return fmt::format("cannot write in {}: {}", folder, std::strerror(errno));
  }
  return "";
}

std::string foreign_owner(const std::string& path, const System& system, const JournalLocation& location) {
  if (const auto package = system.records.owner(path); package && realm_of(package->manager) == Realm::system) {
    return fmt::format("{} belongs to the system's package manager ({})", path, describe(*package));
  }
  const std::string around = environment_around(system.files(), path);
  if (around.empty() && is_in_a_system_folder(path)) {
    return fmt::format("{} belongs to the system's package manager", dir_name(path));
  }
  if (is_in_a_package_cache(system.files(), path)) {
    return fmt::format("{} lies in a package cache, which other environments share", path);
  }
  if (!around.empty() && around != location.prefix) {
    return fmt::format("{} belongs to another environment, {}", path, around);
  }
  return "";
}

// A link may take the place of what is no library: a link that leads nowhere, or one that an archive made into text.
bool is_in_the_way(const Write& write, const System& system) {
  const files::FileSystem& files = system.files();
  if (files.status(write.path) && !files.is_file(write.path)) {
    return true;
  }
  return write.kind == Kind::link ? system.disk().elf_file(write.path) != nullptr
                                  : files.read_link(write.path).has_value();
}

}  // namespace

std::string obstacle_to(const Write& write, const System& system, const JournalLocation& location) {
  if (std::string owner = foreign_owner(write.path, system, location); !owner.empty()) {
    return owner;
  }
  if (is_in_the_way(write, system)) {
    return fmt::format("something else is at {}", write.path);
  }
  if (!write.patches.empty() && !can_write_elf_files()) {
    return "symdoctor-lief, which writes ELF files, is not installed beside symdoctor or does not start";
  }
  return system.root.empty() ? obstacle_to_writing_in(std::string(dir_name(write.path))) : "";
}

std::string obstacle_to_recording(const System& system, const JournalLocation& location) {
  if (!system.root.empty()) {
    return "the files are those of another root; run symdoctor inside it";
  }
  if (location.home.empty()) {
    return "there is no place for the journal: the target is in no environment, and HOME is not set";
  }
  return obstacle_to_writing_in(location.home);
}

}  // namespace symdoctor::repair
