#include "symdoctor/loader/cache.h"

#include "fuzz.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  constexpr std::size_t k_most_lookups = 16;
  const loader::Cache cache(input);
  require(!cache.at(cache.size()), "there is no entry past the last");
  for (std::size_t i = 0; i < std::min(cache.size(), k_most_lookups); ++i) {
    const loader::CacheEntry entry = cache.at(i).value_or(loader::CacheEntry());
    require_within(input, entry.name);
    require_within(input, entry.path);
    const loader::CacheFilter filter{.flags = {entry.flags},
                                     .levels = {"x86-64-v3", "x86-64-v2"},
                                     .x86_level = 3,
                                     .legacy_bits = 0xFF,
                                     .kernel = 0x050F00};
    require_within(input, cache.find(entry.name, filter).value_or(""));
    require(!cache.find(entry.name, {}), "a process that accepts no kind of entry finds none");
  }
}

}  // namespace symdoctor::fuzzing
