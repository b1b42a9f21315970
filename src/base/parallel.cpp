#include "symdoctor/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace symdoctor {
namespace {

unsigned usable_processors() {
  // A login node may have hundreds, and its other users want some of them.
  constexpr int k_most = 16;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(CPU_COUNT(&allowed), k_most) : 1;
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, unsigned threads) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr first_exception;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count && !failed.test(); index = next++) {
        work(index);
      }
    } catch (...) {
      if (!failed.test_and_set()) {
        first_exception = std::current_exception();
      }
    }
  };

  const std::size_t wanted = std::min<std::size_t>(threads == 0 ? usable_processors() : threads, count);
  std::vector<std::thread> others;
  others.reserve(wanted);
  while (others.size() + 1 < wanted) {
    try {
      others.emplace_back(take_turns);
    } catch (const std::system_error&) {
      break;  // Under a limit on processes, the threads that did start do all the work.
    }
  }
  take_turns();
  for (std::thread& other : others) {
    other.join();
  }
  if (first_exception) {
    std::rethrow_exception(first_exception);
  }
}

}  // namespace symdoctor
