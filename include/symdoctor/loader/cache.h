#pragma once

// /etc/ld.so.cache, in its old, new and combined layouts. The loader never reads ld.so.conf, only this.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/bytes.h"

namespace symdoctor::loader {

struct CacheEntry {
  std::string_view name;
  std::string_view path;
  std::int32_t flags = 0;
  std::uint32_t least_kernel = 0;
  std::uint64_t hwcap = 0;
};

// Which entries a process accepts.
struct CacheFilter {
  std::vector<std::int32_t> flags;
  std::vector<std::string> levels;  // The glibc-hwcaps names that the processor supports, the best first.
  int x86_level = 0;
  std::uint64_t legacy_bits = 0;
  std::uint32_t kernel = 0;  // 0 when it is not checked.
};

class Cache {
 public:
  // A malformed cache is an empty one, as it is for the loader.
  explicit Cache(Bytes bytes);
  Cache() = default;

  [[nodiscard]] std::size_t size() const { return m_entries.size() / m_entry_size; }
  [[nodiscard]] std::optional<CacheEntry> at(std::size_t index) const;
  // The one path that the loader gets for a name.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name, const CacheFilter& filter) const;

 private:
  void read_new(Bytes file, std::uint64_t start);
  [[nodiscard]] std::optional<std::size_t> rank(const CacheEntry& entry, const CacheFilter& filter) const;

  Bytes m_entries;
  std::size_t m_entry_size = 1;
  Bytes m_strings;
  Bytes m_level_names;  // Offsets into m_strings.
};

}  // namespace symdoctor::loader
