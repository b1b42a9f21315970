#include "scope.h"

#include <algorithm>
#include <numeric>

#include "symdoctor/base/lists.h"

namespace symdoctor::loader {
namespace {

constexpr std::size_t k_least_indexed_objects = 256;
// About as many as a library has exports, so that to ask each object has cost what the index does.
constexpr std::size_t k_unindexed_lookups = 1000;

}  // namespace

std::span<const ObjectId> LookupScope::candidates(const elf::Key& key, std::vector<ObjectId>& room) const {
  if (m_objects.size() < k_least_indexed_objects || ++m_lookups <= k_unindexed_lookups) {
    return m_objects;
  }
  std::call_once(m_once, [this] { m_index = make_index(); });
  const std::uint32_t hash = key.gnu_hash | 1;
  const std::size_t bucket = hash % (m_index.starts.size() - 1);
  room = m_index.unhashed;
  for (std::size_t at = m_index.starts[bucket]; at < m_index.starts[bucket + 1]; ++at) {
    if (m_index.exports[at].hash == hash) {
      room.push_back(m_index.exports[at].position);
    }
  }
  sort_unique(room);
  std::transform(room.begin(), room.end(), room.begin(), [this](std::size_t position) { return m_objects[position]; });
  return room;
}

LookupScope::Index LookupScope::make_index() const {
  Index index;
  std::vector<Export> exports;
  for (std::uint32_t position = 0; position < m_objects.size(); ++position) {
    const Object& object = m_map.objects[m_objects[position]];
    if (object.stub != nullptr || object.file->symbols.hash != elf::Symbols::Hash::gnu) {
      index.unhashed.push_back(position);
      continue;
    }
    for (const std::uint32_t hash : object.file->symbols.gnu_hashes()) {
      exports.push_back({hash, position});
    }
  }
  const std::size_t buckets = exports.size() / 8 | 1;
  index.starts.resize(buckets + 1);
  for (const Export& one : exports) {
    ++index.starts[one.hash % buckets];
  }
  std::partial_sum(index.starts.begin(), index.starts.end(), index.starts.begin());
  index.exports.resize(exports.size());
  for (const Export& one : exports) {
    index.exports[--index.starts[one.hash % buckets]] = one;
  }
  return index;
}

}  // namespace symdoctor::loader
