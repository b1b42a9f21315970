#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::image {

// An open file. It is streamed with pread, since the pages of a mapping would count as our memory.
class Store {
 public:
  explicit Store(int descriptor) : m_descriptor(descriptor) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  [[nodiscard]] int descriptor() const { return m_descriptor; }
  [[nodiscard]] std::uint64_t size() const;
  // All of it, as it is when this is first called. Throws Exhausted when it cannot be mapped.
  [[nodiscard]] Bytes mapped();

 private:
  int m_descriptor;
  Bytes m_mapped;
};

struct Range {
  std::shared_ptr<Store> store;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  // At most `most` of its first bytes.
  [[nodiscard]] std::string read(std::uint64_t most) const;
};

struct TarEntry {
  std::string name;  // Absolute, with no `.` or `..`.
  files::Status status;
  std::string link;  // A symlink's destination, or the name of a hard link's file.
  Range range;       // Empty for a file that was not kept.
};

using TarFilter = std::function<bool(const TarEntry& entry, Bytes start)>;
using Spool = std::function<std::shared_ptr<Store>()>;

// A tar, plain or packed by gzip or zstd. The files of a plain one stay where they are; those of a packed one that
// pass the filter are added to the spool. A failure is thrown.
[[nodiscard]] std::vector<TarEntry> read_tar(const Range& range, const TarFilter& is_wanted, const Spool& spool);

}  // namespace symdoctor::image
