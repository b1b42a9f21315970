#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "symdoctor/loader/link_map.h"

namespace symdoctor::loader {

// The objects that a load looks symbols up in. The loader asks each in turn, which takes quadratic time. So once that
// has cost more than an index would, we build one. Safe to use from any thread.
class LookupScope {
 public:
  LookupScope(const LinkMap& map, std::vector<ObjectId> objects) : m_map(map), m_objects(std::move(objects)) {}

  [[nodiscard]] std::span<const ObjectId> objects() const { return m_objects; }
  // In order, with every object that may define the name. The result may lie in `room`.
  [[nodiscard]] std::span<const ObjectId> candidates(const elf::Key& key, std::vector<ObjectId>& room) const;

 private:
  struct Export {
    std::uint32_t hash = 0;
    std::uint32_t position = 0;
  };

  struct Index {
    std::vector<Export> exports;        // By bucket.
    std::vector<std::size_t> starts;    // Of each bucket, and the end of the last.
    std::vector<std::size_t> unhashed;  // The positions of stubs, and of files with the old kind of table.
  };

  [[nodiscard]] Index make_index() const;

  const LinkMap& m_map;
  std::vector<ObjectId> m_objects;
  mutable std::atomic<std::size_t> m_lookups = 0;
  mutable std::once_flag m_once;
  mutable Index m_index;
};

}  // namespace symdoctor::loader
