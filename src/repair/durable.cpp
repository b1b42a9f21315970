#include "durable.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/files/file_system.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::repair {
namespace {

using process::Descriptor;

// Throws the reason that is in errno.
void check(bool is_done, std::string_view action, std::string_view path) {
  if (!is_done) {
    fail("cannot {} {}: {}", action, path, std::strerror(errno));
  }
}

mode_t mode_of_folder_of(const std::string& path) {
  struct stat folder{};
  return stat(std::string(dir_name(path)).c_str(), &folder) == 0 ? folder.st_mode : 0755;
}

// Access control lists, security labels and capabilities. One that we may not set is left behind, as with `cp -a`.
void copy_attributes(const std::string& from, int to) {
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(static_cast<std::size_t>(std::max<ssize_t>(listxattr(from.c_str(), names.data(), names.size()), 0)));
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view field : fields(names, std::string_view("\0", 1))) {
    const std::string name(field);
    if (const ssize_t size = getxattr(from.c_str(), name.c_str(), value.data(), value.size()); size >= 0) {
      fsetxattr(to, name.c_str(), value.data(), static_cast<std::size_t>(size), 0);
    }
  }
}

bool take_after(const std::string& model, int file) {
  struct stat status{};
  if (stat(model.c_str(), &status) != 0) {
    return false;
  }
  // In a shared environment we may write without being the owner. A setuid file must not become ours that way.
  if (fchown(file, status.st_uid, status.st_gid) != 0) {
    const bool has_group = fchown(file, static_cast<uid_t>(-1), status.st_gid) == 0;
    if ((status.st_mode & S_ISUID) != 0 || ((status.st_mode & S_ISGID) != 0 && !has_group)) {
      errno = EPERM;
      return false;
    }
  }
  copy_attributes(model, file);
  return fchmod(file, status.st_mode & ALLPERMS) == 0;
}

void copy(const std::string& from, const std::string& to) {
  const auto disk = files::real_file_system();
  if (const auto destination = disk->read_link(from)) {
    make_symlink(to, *destination);
    return;
  }
  const auto contents = disk->read(from);
  struct stat status{};
  check(contents && stat(from.c_str(), &status) == 0, "read", from);
  write_new_file(to, contents->bytes, from);
  const std::array times{status.st_atim, status.st_mtim};
  utimensat(AT_FDCWD, to.c_str(), times.data(), 0);
}

}  // namespace

// Some file systems cannot sync a folder, and order its changes by other means.
void sync_folder_of(const std::string& path) {
  const std::string name(dir_name(path));
  const Descriptor folder(open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  check(!folder || fsync(folder.number()) == 0 || errno == EINVAL || errno == ENOTSUP, "write to", name);
}

bool is_absent(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

void make_folder(const std::string& path) {
  const mode_t mask = umask(0);
  const int result = mkdir(path.c_str(), S_IRWXU | (mode_of_folder_of(path) & 0775));
  umask(mask);
  check(result == 0 || errno == EEXIST, "make the folder", path);
  if (result == 0) {
    sync_folder_of(path);
  }
}

void write_new_file(const std::string& path, Bytes bytes, const std::string& model) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk, and not our end.
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  check(file && process::write_all(file.number(), bytes) == 0, "write in", dir_name(path));
  if (model.empty()) {
    fchmod(file.number(), 0600 | (mode_of_folder_of(path) & 0664));
  } else {
    check(take_after(model, file.number()), "keep the mode and the owner of", model);
  }
  check(fsync(file.number()) == 0 && file.close(), "write in", dir_name(path));
  sync_folder_of(path);
}

void make_symlink(const std::string& path, const std::string& destination) {
  check(symlink(destination.c_str(), path.c_str()) == 0, "make a link in", dir_name(path));
  sync_folder_of(path);
}

void duplicate(const std::string& from, const std::string& to) {
  linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) == 0 ? sync_folder_of(to) : copy(from, to);
}

void move_over(const std::string& from, const std::string& to) {
  check(std::rename(from.c_str(), to.c_str()) == 0, "put in place", to);
  sync_folder_of(to);
}

void remove_file(const std::string& path) {
  // Looking first matters on a read-only file system, where unlink fails even for what is not there.
  if (!is_absent(path)) {
    check(unlink(path.c_str()) == 0, "remove", path);
    sync_folder_of(path);
  }
}

void remove_folder_if_empty(const std::string& path) {
  rmdir(path.c_str());
}

}  // namespace symdoctor::repair
