#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace symdoctor {

template <typename Range, typename Value>
[[nodiscard]] bool is_in(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

// For short lists whose order matters.
template <typename T, typename Value>
void add_once(std::vector<T>& list, Value&& value) {
  if (!is_in(list, value)) {
    list.emplace_back(std::forward<Value>(value));
  }
}

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename T>
void sort_unique(std::vector<T>& list) {
  std::sort(list.begin(), list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

// The first element that passes, or null.
template <typename Range, typename Predicate>
[[nodiscard]] auto* first_where(Range& range, Predicate passes) {
  const auto found = std::find_if(range.begin(), range.end(), passes);
  return found == range.end() ? nullptr : &*found;
}

}  // namespace symdoctor
