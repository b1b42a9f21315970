#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include <filesystem>
#include "durable.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "transaction.h"

namespace symdoctor::repair {
namespace {

void make_folders(const std::string& path) {
  const std::string parent(dir_name(path));
  if (access(parent.c_str(), F_OK) != 0 && errno == ENOENT) {
    make_folders(parent);
  }
  make_folder(path);
}

bool is_still_at(const std::string& path, const process::Descriptor& file) {
  struct stat held{};
  struct stat named{};
  return fstat(file.number(), &held) == 0 && stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

Lock Lock::take(const std::string& home, const std::function<void()>& before_waiting) {
  const std::string path = join_path(home, "lock");
  // The run before us may remove the file that we wait on, and the folder with it.
  for (int attempt = 0; attempt < 100; ++attempt) {
    try {
      make_folders(home);
    } catch (const Error&) {
      remove_folder_if_empty(home);
      throw;
    }
    // For writing, without which NFS grants no lock.
    process::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (!file && errno == ENOENT) {
      continue;
    }
    bool is_locked = file && flock(file.number(), LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno == EWOULDBLOCK) {
      before_waiting();
      is_locked = flock(file.number(), LOCK_EX) == 0;
    }
    if (!is_locked) {
      const int error = errno;
      remove_folder_if_empty(home);
      fail("cannot lock {}: {}", path, std::strerror(error));
    }
    if (is_still_at(path, file)) {
      // All who may write in a shared environment must be able to take it.
      if (struct stat folder{}; lstat(home.c_str(), &folder) == 0) {
        fchmod(file.number(), folder.st_mode & 0666);
      }
      return {home, std::move(file)};
    }
  }
  fail("cannot lock {}: it keeps vanishing", path);
}

Lock::~Lock() {
  if (!m_file) {
    return;
  }
  const std::string entries = join_path(m_home, "journal");
  unlink(join_path(entries, "new").c_str());
  // An install's backups go after its entry, so that no entry is ever left with a part of them.
  for (const files::Entry& saved : files::real_file_system()->list_or_empty(join_path(m_home, "backups"))) {
    if (const auto id = to_number(saved.name);
        id && access(journal::entry_path(m_home, *id).c_str(), F_OK) != 0 && errno == ENOENT) {
      std::error_code ignored;
      std::filesystem::remove_all(journal::saved_folder(m_home, *id), ignored);
    }
  }
  remove_folder_if_empty(join_path(m_home, "backups"));
  remove_folder_if_empty(entries);
  // While there is a journal the lock's file stays, so that an undo needs no room on a full disk.
  if (access(entries.c_str(), F_OK) != 0) {
    unlink(join_path(m_home, "lock").c_str());
    m_file.close();  // NFS keeps a removed file under another name for as long as it is open.
    remove_folder_if_empty(m_home);
  }
}

}  // namespace symdoctor::repair
