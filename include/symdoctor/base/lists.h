#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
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

template <typename Range, typename Predicate>
[[nodiscard]] bool any_of(const Range& range, Predicate passes) {
  return std::any_of(range.begin(), range.end(), std::move(passes));
}

template <typename Range, typename Predicate>
[[nodiscard]] bool all_of(const Range& range, Predicate passes) {
  return std::all_of(range.begin(), range.end(), std::move(passes));
}

template <typename T, typename Predicate>
[[nodiscard]] std::vector<T> those_where(std::vector<T> list, Predicate passes) {
  std::erase_if(list, [&passes](const T& item) { return !passes(item); });
  return list;
}

// What a function or a member gives for each element, as a `T` if one is named.
template <typename T = void, typename Range, typename Convert>
[[nodiscard]] auto mapped(const Range& range, Convert convert) {
  using Given = std::decay_t<std::invoke_result_t<Convert, decltype(*range.begin())>>;
  std::vector<std::conditional_t<std::is_void_v<T>, Given, T>> list;
  list.reserve(range.size());
  for (const auto& item : range) {
    list.emplace_back(std::invoke(convert, item));
  }
  return list;
}

}  // namespace symdoctor
