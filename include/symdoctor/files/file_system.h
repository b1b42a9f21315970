#pragma once

// The only way that a diagnosis sees a disk. Paths are absolute, and every function is safe to call from any thread.

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <tl/expected.hpp>
#include <vector>

#include "symdoctor/base/bytes.h"

namespace symdoctor::files {

template <typename T>
using Outcome = tl::expected<T, std::errc>;

enum class FileType { regular, directory, symlink, special };

struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  auto operator<=>(const FileId&) const = default;
};

struct Status {
  FileType type = FileType::regular;
  FileId id;
  std::uint64_t size = 0;
  std::uint32_t mode = 0;  // The permission bits, set-user-ID and set-group-ID included.
  std::uint32_t user = 0;
  std::uint32_t group = 0;
};

// The bytes stay valid while any copy of this lives. No descriptor is held.
struct Contents {
  Bytes bytes;
  Status status;
  std::shared_ptr<const void> keeper;
};

struct Entry {
  std::string name;
  FileType type = FileType::regular;  // Of the entry itself, so `symlink` for a link.
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Never blocks. A directory is `is_a_directory`; a FIFO, a socket or a device is `no_such_device`.
  [[nodiscard]] virtual Outcome<Contents> read(const std::string& path) const = 0;
  // Follows symlinks.
  [[nodiscard]] virtual Outcome<Status> status(const std::string& path) const = 0;
  // `invalid_argument` for what is no symlink.
  [[nodiscard]] virtual Outcome<std::string> read_link(const std::string& path) const = 0;
  // Sorted by name, without `.` and `..`.
  [[nodiscard]] virtual Outcome<std::vector<Entry>> list(const std::string& path) const = 0;

  // The path with no symlink, `.` or `..` in it. By default this is worked out with read_link().
  [[nodiscard]] virtual Outcome<std::string> real_path(const std::string& path) const;

  // Whether a program has file capabilities, which put the loader in secure mode as setuid does.
  [[nodiscard]] virtual bool has_capabilities(const std::string& /*path*/) const { return false; }

  // An ELF file that has been written to, replaced or removed since its bytes were mapped.
  [[nodiscard]] virtual std::optional<std::string> first_changed() const { return std::nullopt; }

  [[nodiscard]] bool is_file(const std::string& path) const;
  [[nodiscard]] bool is_folder(const std::string& path) const;
  // What does not exist is empty, for files whose absence means just that.
  [[nodiscard]] Contents read_or_empty(const std::string& path) const;
  [[nodiscard]] std::vector<Entry> list_or_empty(const std::string& path) const;
  [[nodiscard]] std::string real_path_or_same(const std::string& path) const;
  // The real path of what may not exist yet.
  [[nodiscard]] std::string real_path_so_far(const std::string& path) const;
  // The paths that fit a pattern, sorted. Any part of it may be a glob, which never crosses a slash.
  [[nodiscard]] std::vector<std::string> find(const std::string& folder, std::string_view pattern) const;
};

// The disk of this machine. Its functions throw Exhausted when the process is out of address space or descriptors.
[[nodiscard]] std::shared_ptr<const FileSystem> real_file_system();

// The tree below `root`, as a process that was chrooted there sees it: no symlink and no `..` leads out.
[[nodiscard]] std::shared_ptr<const FileSystem> rooted_file_system(std::shared_ptr<const FileSystem> outer,
                                                                   std::string root);

// "No such file or directory"
[[nodiscard]] std::string describe(std::errc error);

}  // namespace symdoctor::files
