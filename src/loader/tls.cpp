// Initial-exec thread-local storage lies at a fixed distance from the thread pointer, in a block that is sized when the
// program starts. Libraries loaded then always fit. Those opened later share a small surplus, first come first served.

#include <elf.h>

#include <algorithm>

#include "stages.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::loader {
namespace {

// Far past any real block, and far enough below 2^64 that sums cannot wrap.
constexpr std::uint64_t k_huge = 1ULL << 40;

std::uint64_t rounded_up(std::uint64_t size, std::uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

// The block grows down from the thread pointer on x86, and up on AArch64.
std::uint64_t used_after(const LinkMap& map, const elf::ThreadStorage& storage) {
  const std::uint64_t size = std::min(storage.size, k_huge);
  const std::uint64_t alignment = std::min(storage.alignment, k_huge);
  return map.runtime.header.machine == EM_AARCH64 ? rounded_up(map.static_tls.used, alignment) + size
                                                  : rounded_up(map.static_tls.used + size, alignment);
}

}  // namespace

void reserve_static_tls(LinkMap& map) {
  const bool is_arm = map.runtime.header.machine == EM_AARCH64;
  StaticTls& block = map.static_tls;
  block = {.used = is_arm ? 16U : 0U, .alignment = is_arm ? 32U : 64U, .optional_left = map.config->optional_tls};
  for (const ObjectId id : map.loads.front().scope) {
    if (const std::optional<elf::ThreadStorage>& storage = map.objects[id].file->thread_storage) {
      block.used = used_after(map, *storage);
      block.alignment = std::max(block.alignment, std::min(storage->alignment, k_huge));
    }
  }
  block.limit = rounded_up(block.used + map.config->tls_surplus, block.alignment);
}

bool take_static_tls(LinkMap& map, ObjectId provider, bool is_optional) {
  StaticTls& block = map.static_tls;
  const std::optional<elf::ThreadStorage>& storage = map.objects[provider].file->thread_storage;
  if (!storage || is_in(block.holders, provider)) {
    return true;
  }
  const std::uint64_t used = used_after(map, *storage);
  if (storage->alignment > block.alignment || used > block.limit ||
      (is_optional && used - block.used > block.optional_left)) {
    return false;
  }
  block.optional_left -= is_optional ? used - block.used : 0;
  block.used = used;
  block.holders.push_back(provider);
  return true;
}

}  // namespace symdoctor::loader
