#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "mapping.h"
#include "symdoctor/base/exhausted.h"
#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::files {
namespace {

// Up to this size a copy is cheaper than a mapping.
constexpr std::uint64_t k_largest_copy = 65536;
// Files under /proc report no size, so they are read to their end, or to this.
constexpr std::size_t k_largest_unsized = 1U << 28;

tl::unexpected<std::errc> last_error() {
  return tl::unexpected(static_cast<std::errc>(errno));
}

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) {
    return FileType::regular;
  }
  if (S_ISDIR(mode)) {
    return FileType::directory;
  }
  return S_ISLNK(mode) ? FileType::symlink : FileType::special;
}

FileType type_of(int folder, const dirent64& entry) {
  struct stat raw{};
  raw.st_mode = DTTOIF(entry.d_type);
  if (entry.d_type == DT_UNKNOWN) {  // Some network file systems do not tell.
    fstatat(folder, entry.d_name, &raw, AT_SYMLINK_NOFOLLOW);
  }
  return type_of(raw.st_mode);
}

Status status_of(const struct stat& raw) {
  return {.type = type_of(raw.st_mode),
          .id = {raw.st_dev, raw.st_ino},
          .size = static_cast<std::uint64_t>(raw.st_size),
          .mode = raw.st_mode & ALLPERMS,
          .user = raw.st_uid,
          .group = raw.st_gid};
}

// What differs when a file has been written to or replaced.
using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long, mode_t>;

Stamp stamp_of(const struct stat& raw) {
  return {raw.st_dev, raw.st_ino, raw.st_size, raw.st_mtim.tv_sec, raw.st_mtim.tv_nsec, raw.st_mode};
}

struct Close {
  void operator()(const int* descriptor) const { close(*descriptor); }
};
using Closer = std::unique_ptr<const int, Close>;

// No thread keeps a descriptor for long, so when none is free, one soon will be.
int open_patiently(const std::string& path, int flags) {
  constexpr int k_most_tries = 200;
  for (int tries = 1;; ++tries) {
    const int descriptor = open(path.c_str(), flags | O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 || (errno != EMFILE && errno != ENFILE && errno != ENOMEM)) {
      return descriptor;
    }
    if (const auto error = static_cast<std::errc>(errno); tries == k_most_tries) {
      throw Exhausted(fmt::format("cannot open `{}`: {}", path, describe(error)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Outcome<Contents> mapping_of(int descriptor, const Status& status, const std::string& path) {
  const std::shared_ptr<const void> start = map_file(descriptor, status.size);
  if (!start && (errno == ENOMEM || errno == EAGAIN || errno == ENFILE)) {
    throw Exhausted(fmt::format("out of memory: the {} MiB of `{}` cannot be mapped; is there a limit (`ulimit -v`)?",
                                ((status.size - 1) >> 20) + 1, path));
  }
  if (!start) {
    // ENODEV here is a file system that cannot map, and our callers would take it for a FIFO.
    return errno == ENODEV ? tl::unexpected(std::errc::operation_not_supported) : last_error();
  }
  return Contents{Bytes(static_cast<const char*>(start.get()), status.size), status, start};
}

Outcome<Contents> copy_of(int descriptor, const Status& status) {
  auto copy = std::make_shared<std::string>(status.size == 0 ? k_largest_copy : status.size, '\0');
  std::size_t filled = 0;
  while (filled < copy->size()) {
    const ssize_t count = ::read(descriptor, copy->data() + filled, copy->size() - filled);
    if (count < 0) {
      return last_error();
    }
    if (count == 0) {
      break;
    }
    filled += static_cast<std::size_t>(count);
    if (status.size == 0 && filled == copy->size() && filled < k_largest_unsized) {
      copy->resize(2 * filled);
    }
  }
  copy->resize(filled);
  return Contents{*copy, status, copy};
}

class RealFileSystem final : public FileSystem {
 public:
  Outcome<Contents> read(const std::string& path) const override {
    // Without O_NONBLOCK, opening a FIFO waits for a writer.
    const int descriptor = open_patiently(path, O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
      return errno == ENXIO ? tl::unexpected(std::errc::no_such_device) : last_error();
    }
    const Closer closer(&descriptor);
    return contents_of(descriptor, path);
  }

  Outcome<Status> status(const std::string& path) const override {
    struct stat raw{};
    if (stat(path.c_str(), &raw) != 0) {
      return last_error();
    }
    return status_of(raw);
  }

  bool has_capabilities(const std::string& path) const override {
    return getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
  }

  Outcome<std::string> read_link(const std::string& path) const override {
    std::array<char, PATH_MAX> buffer;
    const ssize_t length = readlink(path.c_str(), buffer.data(), buffer.size());
    if (length < 0) {
      return last_error();
    }
    return std::string(buffer.data(), static_cast<std::size_t>(length));
  }

  Outcome<std::vector<Entry>> list(const std::string& path) const override {
    const int descriptor = open_patiently(path, O_DIRECTORY | O_NONBLOCK);
    if (descriptor < 0) {
      return last_error();
    }
    const Closer closer(&descriptor);
    std::vector<Entry> entries;
    // readdir() would cost three more system calls for each folder.
    alignas(dirent64) std::array<char, 32768> buffer;
    for (long size = 0; (size = syscall(SYS_getdents64, descriptor, buffer.data(), buffer.size())) != 0;) {
      if (size < 0) {
        return last_error();
      }
      for (long at = 0; at < size;) {
        const auto& entry = *reinterpret_cast<const dirent64*>(buffer.data() + at);
        at += entry.d_reclen;
        if (const std::string_view name = entry.d_name; name != "." && name != "..") {
          entries.push_back({std::string(name), type_of(descriptor, entry)});
        }
      }
    }
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.name < b.name; });
    return entries;
  }

  std::optional<std::string> first_changed() const override {
    const std::scoped_lock lock(m_mutex);
    for (const auto& [path, stamp] : m_mapped) {
      if (struct stat raw{}; stat(path.c_str(), &raw) != 0 || stamp_of(raw) != stamp) {
        return path;
      }
    }
    return std::nullopt;
  }

 private:
  Outcome<Contents> contents_of(int descriptor, const std::string& path) const {
    struct stat raw{};
    if (fstat(descriptor, &raw) != 0) {
      return last_error();
    }
    const Status status = status_of(raw);
    if (status.type != FileType::regular) {
      return tl::unexpected(status.type == FileType::directory ? std::errc::is_a_directory : std::errc::no_such_device);
    }
    if (status.size <= k_largest_copy) {
      return copy_of(descriptor, status);
    }
    const Stamp stamp = stamp_of(raw);
    {
      const std::scoped_lock lock(m_mutex);
      if (const auto known = m_elf_files.find(stamp); known != m_elf_files.end()) {
        if (std::shared_ptr<const void> keeper = known->second.lock()) {
          return Contents{Bytes(static_cast<const char*>(keeper.get()), status.size), status, keeper};
        }
      }
    }
    Outcome<Contents> mapped = mapping_of(descriptor, status, path);
    if (mapped && mapped->bytes.starts_with("\177ELF")) {
      const std::scoped_lock lock(m_mutex);
      m_elf_files[stamp] = mapped->keeper;
      m_mapped.try_emplace(path, stamp);
    }
    return mapped;
  }

  mutable std::map<Stamp, std::weak_ptr<const void>> m_elf_files;  // A library is read under several names.
  mutable std::mutex m_mutex;
  mutable std::map<std::string, Stamp> m_mapped;
};

}  // namespace

std::shared_ptr<const FileSystem> real_file_system() {
  return std::make_shared<RealFileSystem>();
}

}  // namespace symdoctor::files
