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

int usable_processors() {
  // A login node may have hundreds, and its other users want some of them.
  constexpr int k_most = 16;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::min(CPU_COUNT(&allowed), k_most) : 1;
}

// Loops nest, and all of them share the processors.
std::atomic<int>& idle_processors() {
  static std::atomic<int> idle = usable_processors() - 1;
  return idle;
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, unsigned threads) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr first_exception;
  const auto take_turns = [&](const auto& before_each) {
    try {
      for (std::size_t index = next++; index < count && !failed.test(); index = next++) {
        before_each();
        work(index);
      }
    } catch (...) {
      if (!failed.test_and_set()) {
        first_exception = std::current_exception();
      }
    }
  };

  std::atomic<int>& idle = idle_processors();
  std::vector<std::thread> others;
  std::size_t most_others = threads == 0 ? count : threads - 1;
  const auto call_for_help = [&] {
    while (others.size() < most_others && next + others.size() < count && (threads != 0 || idle > 0)) {
      --idle;
      try {
        others.emplace_back([&] {
          take_turns([] {});
          ++idle;
        });
      } catch (const std::system_error&) {
        ++idle;
        most_others = 0;  // Under a limit on processes, the threads that did start do all the work.
      }
    }
  };
  take_turns(call_for_help);
  ++idle;
  for (std::thread& other : others) {
    other.join();
  }
  --idle;
  if (first_exception) {
    std::rethrow_exception(first_exception);
  }
}

}  // namespace symdoctor
