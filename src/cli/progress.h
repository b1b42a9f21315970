#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>

namespace symdoctor::cli {

// A bar on stderr, if that is a terminal and the work takes a while. It is erased at the end.
class Progress {
 public:
  explicit Progress(bool is_wanted);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Safe to call from any thread.
  void advance(std::size_t done, std::size_t found);

 private:
  bool m_is_on;
  bool m_is_drawn = false;
  std::mutex m_mutex;
  std::chrono::steady_clock::time_point m_next_draw;
  std::size_t m_done = 0;
  std::size_t m_total = 0;
};

}  // namespace symdoctor::cli
