#pragma once

#include <cstddef>
#include <functional>

namespace symdoctor {

// Calls work(0) to work(count - 1), each once, in no fixed order. With `threads` 0 there is one for each processor
// that this process may use and that no other loop is using. The first exception is thrown again here.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, unsigned threads = 0);

}  // namespace symdoctor
