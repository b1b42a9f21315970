#include "snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include <array>
#include "durable.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::repair {
namespace {

using journal::Entry;
using journal::Receipt;
using Paths = std::set<std::string, std::less<>>;

const journal::Install& install_of(const Entry& entry) {
  static const journal::Install k_none;
  return entry.install ? *entry.install : k_none;
}

std::string receipt_path(const std::string& home, const Entry& entry) {
  return journal::saved_folder(home, entry.id) + "/receipt.json";
}

std::string saved_path(const std::string& home, const Entry& entry, std::size_t index) {
  return fmt::format("{}/{}.old", journal::saved_folder(home, entry.id), index + 1);
}

std::optional<Receipt> receipt_of(const std::string& home, const Entry& entry) {
  return journal::parse_receipt(files::real_file_system()->read_or_empty(receipt_path(home, entry)).bytes, home);
}

// 0 where there is nothing.
mode_t mode_at(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? status.st_mode : 0;
}

// Python rewrites its bytecode whenever it likes.
bool is_bytecode(std::string_view path) {
  return path.ends_with(".pyc") && dir_name(path).ends_with("/__pycache__");
}

// conda appends to it in place, for other installs too.
bool is_history(std::string_view path) {
  return path.ends_with("/conda-meta/history");
}

std::vector<std::string> bytecode_of(const files::FileSystem& disk, const Paths& paths) {
  Paths folders;
  for (const std::string& path : paths) {
    folders.emplace(dir_name(path));
  }
  std::vector<std::string> found;
  for (const std::string& folder : folders) {
    for (const files::Entry& file : disk.list_or_empty(folder + "/__pycache__")) {
      if (paths.contains(fmt::format("{}/{}.py", folder, file.name.substr(0, file.name.find('.'))))) {
        found.push_back(fmt::format("{}/__pycache__/{}", folder, file.name));
      }
    }
  }
  return found;
}

Paths folders_around(const Paths& paths, std::string_view prefix) {
  Paths folders;
  for (const std::string& path : paths) {
    for (auto folder = dir_name(path); folder.size() > prefix.size() && folders.emplace(folder).second;) {
      folder = dir_name(folder);
    }
  }
  return folders;
}

void add_bytecode_folders(Paths& folders) {
  for (const std::string& folder : Paths(folders)) {
    folders.insert(folder + "/__pycache__");
  }
}

// One call for thousands of files, in place of an fsync for each.
void sync_all(const std::string& home) {
  const process::Descriptor folder(open(home.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || syncfs(folder.number()) != 0) {
    fail("cannot write to {}: {}", home, std::strerror(errno));
  }
}

void describe_install(const std::string& prefix, const Staging& staging, Entry& entry) {
  const auto disk = files::real_file_system();
  journal::Install install{.moves = staging.moves, .present = packages_present(packages::Records(disk), prefix)};
  std::vector<std::string> touched = staging.hidden;
  for (const auto& [path, source] : staging.added) {
    touched.push_back(path);
  }
  const bool is_condas = any_of(staging.moves, [](const PackageMove& move) { return move.is_condas; });
  touched.resize(touched.size() + (is_condas ? 1 : 0), prefix + "/conda-meta/history");
  Paths saved;
  Paths added;
  std::map<std::string, std::string> real_folders;
  while (!touched.empty()) {
    const std::string given = std::move(touched.back());
    touched.pop_back();
    const auto [folder, is_new] = real_folders.try_emplace(std::string(dir_name(given)));
    folder->second = is_new ? disk->real_path_so_far(folder->first) : folder->second;
    const std::string path = join_path(folder->second, base_name(given));
    if (!is_under(path, prefix) || is_in(split(path, "/"), "..") || is_under(path, journal::home_in(prefix))) {
      fail("the installer would change {}, which is not part of the environment", path);
    }
    const mode_t mode = mode_at(path);
    for (const files::Entry& inner : S_ISDIR(mode) ? disk->list_or_empty(path) : std::vector<files::Entry>()) {
      touched.push_back(join_path(path, inner.name));
    }
    if (mode != 0 && !S_ISDIR(mode)) {
      saved.insert(path);
    } else if (staging.added.contains(given)) {
      added.insert(path);
    }
  }
  const std::vector<std::string> bytecode = bytecode_of(*disk, saved);
  saved.insert(bytecode.begin(), bytecode.end());
  install.saved.assign(saved.begin(), saved.end());
  install.added.assign(added.begin(), added.end());
  saved.merge(added);
  for (const std::string& folder : folders_around(saved, prefix)) {
    if (const mode_t mode = mode_at(folder); S_ISDIR(mode)) {
      install.old_folders[folder] = mode & ALLPERMS;
    } else {
      entry.folders.push_back(folder);
    }
  }
  entry.install = std::move(install);
}

void save(const std::string& path, const std::string& backup) {
  if (is_history(path)) {
    write_new_file(backup, files::real_file_system()->read_or_empty(path).bytes, path);
  } else if (linkat(AT_FDCWD, path.c_str(), AT_FDCWD, backup.c_str(), 0) != 0) {
    duplicate(path, backup);
  }
}

Paths paths_of(const journal::Install& install) {
  Paths paths(install.saved.begin(), install.saved.end());
  paths.insert(install.added.begin(), install.added.end());
  return paths;
}

Receipt files_now(const journal::Install& install, const std::vector<std::string>& strays) {
  Paths all = paths_of(install);
  all.insert(strays.begin(), strays.end());
  std::vector<std::string> paths;
  std::copy_if(all.begin(), all.end(), std::back_inserter(paths),
               [](const std::string& path) { return !is_bytecode(path); });
  std::vector<std::optional<journal::Digest>> digests(paths.size());
  parallel_for(paths.size(), [&](std::size_t i) { digests[i] = digest_at(paths[i]); });
  Receipt receipt;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const std::optional<journal::Digest>& digest = digests[i]) {
      receipt[paths[i]] = *digest;
    }
  }
  return receipt;
}

// The files that are there, and are not what the installer left. One that is gone is in nobody's way.
std::vector<std::string> changed_since(const journal::Install& install, const Receipt& receipt) {
  std::vector<std::string> changed;
  for (const auto& [path, digest] : files_now(install, {})) {
    if (const auto left = receipt.find(path); left == receipt.end() || left->second != digest) {
      changed.push_back(path);
    }
  }
  return changed;
}

bool is_moved(const PackageMove& move, const Package& package) {
  return is_same_name(move.name, package.name) && move.is_condas == (package.manager == Manager::conda);
}

std::vector<Package> installed_since(const packages::Records& records, const std::string& prefix,
                                     const journal::Install& install) {
  return those_where(records.installed_in(prefix), [&](const Package& package) {
    return !is_in(install.present, name_and_version(package)) &&
           !any_of(install.moves, [&](const PackageMove& move) { return is_moved(move, package); });
  });
}

// pip's stash of an old file or folder, whose first characters it replaces, or a temporary file of an installer's.
bool is_litter(const std::string& path, const Paths& known) {
  const std::string_view name = base_name(path);
  const std::string folder = path.substr(0, path.size() - name.size());
  if (name.starts_with('~')) {
    const std::string_view rest = name.substr(std::min(name.find_first_not_of("-~.=%0123456789"), name.size()));
    return std::any_of(known.lower_bound(folder), known.end(), [&](const std::string& one) {
      return one.size() == path.size() && one.starts_with(folder) && one.ends_with(rest);
    });
  }
  constexpr std::array k_endings = {"????????.tmp", ".mamba_trash", ".c~"};
  return any_glob_matches({".tmp??????", "conda-meta.lock", "*.pyc.[0-9]*"}, name) ||
         any_of(k_endings, [&](std::string_view ending) {
           return glob_matches(fmt::format("?*{}", ending), name) &&
                  known.contains(std::string_view(path).substr(0, path.size() - ending.size()));
         });
}

// What a killed installer has left in the folders that it worked in.
void remove_litter(const std::string& home, const Entry& entry) {
  Paths known = paths_of(install_of(entry));
  Paths folders = folders_around(known, dir_name(home));
  known.insert(folders.begin(), folders.end());
  add_bytecode_folders(folders);
  struct stat start{};
  for (const std::string& folder : stat(journal::entry_path(home, entry.id).c_str(), &start) == 0 ? folders : Paths()) {
    for (const files::Entry& file : files::real_file_system()->list_or_empty(folder)) {
      const std::string path = join_path(folder, file.name);
      struct stat status{};
      if (!known.contains(path) && is_litter(path, known) && lstat(path.c_str(), &status) == 0 &&
          std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >=
              std::pair(start.st_mtim.tv_sec, start.st_mtim.tv_nsec)) {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
      }
    }
  }
}

void remove_new_files(const std::string& home, const Entry& entry, const Paths& kept) {
  const auto disk = files::real_file_system();
  const std::string prefix(dir_name(home));
  const Paths own = paths_of(install_of(entry));
  Paths folders = folders_around(own, prefix);
  add_bytecode_folders(folders);
  std::vector<std::string> paths = bytecode_of(*disk, own);
  std::erase_if(paths, [&](const std::string& path) { return own.contains(path); });
  append(paths, install_of(entry).added);
  // Wheels can share a file, such as a namespace's __init__.py.
  const packages::Records records(disk);
  Paths shared;
  for (const Package& package : installed_since(records, prefix, install_of(entry))) {
    const std::vector<std::string> its = records.files_of(package);
    shared.insert(its.begin(), its.end());
  }
  for (const std::string& path : paths) {
    if (const mode_t mode = mode_at(path);
        mode != 0 && !S_ISDIR(mode) && !kept.contains(path) && !shared.contains(path) && unlink(path.c_str()) != 0) {
      fail("cannot remove {}: {}", path, std::strerror(errno));
    }
  }
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    if (!install_of(entry).old_folders.contains(*folder)) {
      remove_folder_if_empty(*folder);
    }
  }
}

void restore_old_files(const std::string& home, const Entry& entry, const Paths& kept) {
  for (const auto& [folder, mode] : install_of(entry).old_folders) {
    if (mkdir(folder.c_str(), mode) == 0) {
      chmod(folder.c_str(), mode);
    }
  }
  for (std::size_t i = 0; i < install_of(entry).saved.size(); ++i) {
    const std::string& path = install_of(entry).saved[i];
    const std::string backup = saved_path(home, entry, i);
    if (mode_at(backup) == 0 || kept.contains(path) || std::rename(backup.c_str(), path.c_str()) == 0) {
      continue;
    }
    // The backup lies on another file system.
    remove_file(path);
    duplicate(backup, path);
  }
}

}  // namespace

std::vector<std::string> packages_present(const packages::Records& records, const std::string& prefix) {
  std::vector<std::string> present = mapped(records.installed_in(prefix), name_and_version);
  sort_unique(present);
  return present;
}

void begin_install(const Lock& lock, Entry& entry, const Staging& staging) {
  const std::string& home = lock.home();
  const std::string folder = journal::saved_folder(home, entry.id);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  describe_install(std::string(dir_name(home)), staging, entry);
  record(lock, entry);
  make_folder(std::string(dir_name(folder)));
  make_folder(folder);
  // A copy that is cut off must not pass for a backup.
  const std::string unfinished = folder + "/new";
  for (std::size_t i = 0; i < install_of(entry).saved.size(); ++i) {
    save(install_of(entry).saved[i], unfinished);
    if (std::rename(unfinished.c_str(), saved_path(home, entry, i).c_str()) != 0) {
      fail("cannot write in {}: {}", folder, std::strerror(errno));
    }
  }
  sync_all(home);
}

std::vector<std::string> files_in(const std::string& prefix) {
  const auto disk = files::real_file_system();
  std::vector<std::string> paths;
  for (std::vector<std::string> folders = {prefix}; !folders.empty();) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    for (const files::Entry& entry : disk->list_or_empty(folder)) {
      if (entry.name != "__pycache__" &&
          (folder != prefix || !is_in(std::array{"symdoctor", "pkgs", "envs"}, entry.name))) {
        (entry.type == files::FileType::directory ? folders : paths).push_back(join_path(folder, entry.name));
      }
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void finish_install(const Lock& lock, const Entry& entry, const std::vector<std::string>& strays) {
  const Receipt receipt = files_now(install_of(entry), strays);
  const std::string path = receipt_path(lock.home(), entry);
  sync_all(lock.home());
  write_new_file(path + ".new", journal::serialize(receipt, lock.home()));
  move_over(path + ".new", path);
}

bool has_receipt(const std::string& home, const Entry& entry) {
  return mode_at(receipt_path(home, entry)) != 0;
}

RepairState state_of_install(const std::string& home, const Entry& entry, const std::vector<Entry>& journal) {
  if (!has_receipt(home, entry)) {
    return RepairState::incomplete;
  }
  // A later repair may have changed its files.
  const bool is_built_on = any_of(journal, [&](const Entry& other) { return other.id > entry.id; });
  return is_built_on || check_undo(home, entry) ? RepairState::applied : RepairState::changed;
}

Result<void> check_undo_of_packages(const std::string& home, const Entry& entry) {
  const std::string prefix(dir_name(home));
  const packages::Records records(files::real_file_system());
  const std::vector<Package> now = records.installed_in(prefix);
  const std::vector<Package> newer = installed_since(records, prefix, install_of(entry));
  const bool is_complete = has_receipt(home, entry);
  for (const PackageMove& move : install_of(entry).moves) {
    const Package* found = first_where(now, [&](const Package& package) { return is_moved(move, package); });
    const auto is = [&](const std::string& version) {
      return found == nullptr ? version.empty()
                              : !version.empty() && std::is_eq(compare_versions(found->version, version));
    };
    if (!is(move.to) && (is_complete || (found != nullptr && !is(move.from)))) {
      return failure("{} has been {} since", found != nullptr ? name_and_version(*found) : move.name,
                     found != nullptr ? "installed" : "removed");
    }
    for (const Package& package : found != nullptr ? newer : std::vector<Package>()) {
      for (const Requirement& requirement : package.requirements) {
        Package old = *found;
        old.version = move.from;
        if (is_same_name(requirement.name, move.name) && meets(*found, requirement, package.manager) &&
            (move.from.empty() ? !requirement.is_constraint_only : !meets(old, requirement, package.manager))) {
          return failure("{}, which has been installed since, needs {}", name_and_version(package),
                         spec_of(requirement));
        }
      }
    }
  }
  for (std::size_t i = 0; is_complete && i < install_of(entry).saved.size(); ++i) {
    if (mode_at(saved_path(home, entry, i)) == 0) {
      return failure("the backup of {} is missing: {}", install_of(entry).saved[i], saved_path(home, entry, i));
    }
  }
  return {};
}

Result<void> check_undo_of_files(const std::string& home, const Entry& entry) {
  if (!has_receipt(home, entry)) {
    return {};
  }
  const std::optional<Receipt> receipt = receipt_of(home, entry);
  if (!receipt) {
    return failure("{} is damaged, so no change since can be noticed", receipt_path(home, entry));
  }
  std::vector<std::string> changed = changed_since(install_of(entry), *receipt);
  std::erase_if(changed, is_history);
  return changed.empty() ? Result<void>() : failure("{} has changed since", changed.front());
}

std::vector<std::string> undo_install(const Lock& lock, const Entry& entry) {
  const std::string& home = lock.home();
  const std::optional<Receipt> receipt = receipt_of(home, entry);
  std::vector<std::string> changed = receipt ? changed_since(install_of(entry), *receipt) : std::vector<std::string>();
  const Paths kept(changed.begin(), changed.end());
  std::erase_if(changed, is_history);
  if (!has_receipt(home, entry)) {
    remove_litter(home, entry);
  }
  const Paths own = paths_of(install_of(entry));
  for (const auto& [path, digest] : receipt.value_or(Receipt())) {
    if (!own.contains(path) && digest_at(path) == digest && unlink(path.c_str()) == 0) {
      for (std::string folder(dir_name(path));
           !install_of(entry).old_folders.contains(folder) && rmdir(folder.c_str()) == 0;) {
        folder = dir_name(folder);
      }
    }
  }
  remove_file(receipt_path(home, entry));
  remove_new_files(home, entry, kept);
  restore_old_files(home, entry, kept);
  sync_all(home);
  remove_file(journal::entry_path(home, entry.id));
  return changed;
}

std::uint64_t saved_bytes(const std::string& home, const Entry& entry) {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < install_of(entry).saved.size(); ++i) {
    struct stat status{};
    bytes += lstat(saved_path(home, entry, i).c_str(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
  }
  return bytes;
}

}  // namespace symdoctor::repair
