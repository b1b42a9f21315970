#include "mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <map>
#include <mutex>

#include "symdoctor/files/shed.h"

namespace symdoctor::files {
namespace {

constexpr std::size_t k_most_resident = std::size_t{96} << 20;
constexpr std::chrono::milliseconds k_between_looks(10);

struct Mappings {
  std::mutex mutex;  // Held while one is unmapped, so that its place is never taken for a file's once it is heap.
  std::map<char*, std::size_t> sizes;
  std::atomic<std::chrono::steady_clock::time_point> next_look{std::chrono::steady_clock::now() + k_between_looks};
};

Mappings& mappings() {
  static Mappings& all = *new Mappings;  // It outlives every static that holds a file.
  return all;
}

std::size_t page_size() {
  return static_cast<std::size_t>(getpagesize());
}

std::size_t resident_file_bytes() {
  std::size_t total = 0;
  std::size_t resident = 0;
  std::size_t of_files = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> of_files;
  return of_files * page_size();
}

}  // namespace

std::shared_ptr<const void> map_file(int descriptor, std::size_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) {
    return nullptr;
  }
  const auto unmap = [size](char* mapping) {
    const std::scoped_lock lock(mappings().mutex);
    mappings().sizes.erase(mapping);
    munmap(mapping, size);
  };
  std::shared_ptr<char> keeper(static_cast<char*>(start), unmap);
  const std::scoped_lock lock(mappings().mutex);
  mappings().sizes[keeper.get()] = (size + page_size() - 1) / page_size() * page_size();
  return keeper;
}

void shed_mapped_pages() {
  Mappings& all = mappings();
  const auto now = std::chrono::steady_clock::now();
  if (auto due = all.next_look.load(); now < due ||
                                       !all.next_look.compare_exchange_strong(due, now + k_between_looks) ||
                                       resident_file_bytes() < k_most_resident) {
    return;
  }
  const std::scoped_lock lock(all.mutex);
  // Most lie side by side, and one call does for those.
  for (auto next = all.sizes.begin(); next != all.sizes.end();) {
    char* const start = next->first;
    std::size_t size = 0;
    for (; next != all.sizes.end() && next->first == start + size; ++next) {
      size += next->second;
    }
    madvise(start, size, MADV_DONTNEED);
  }
}

}  // namespace symdoctor::files
