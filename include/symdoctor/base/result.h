#pragma once

#include <fmt/format.h>

#include <string>
#include <tl/expected.hpp>
#include <type_traits>
#include <utility>

namespace symdoctor {

// Why symdoctor could not do its job, in words for the user: lower case, no full stop.
struct Error {
  std::string message;
};

template <typename T>
using Result = tl::expected<T, Error>;

template <typename... Arguments>
[[nodiscard]] tl::unexpected<Error> failure(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Arguments>(arguments)...)});
}

// Hands a failed result's error on to a caller that returns another type.
template <typename T, typename E>
[[nodiscard]] tl::unexpected<E> pass_on(const tl::expected<T, E>& failed) {
  return tl::unexpected<E>(failed.error());
}

// Between rooms a failure is a value. Within one where every failure ends the whole job, the Error itself is thrown by
// fail() and or_throw(), and caught() makes a value of it again before it leaves the room.
template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error{fmt::format(format, std::forward<Arguments>(arguments)...)};
}

template <typename T>
T or_throw(Result<T> result) {
  if (!result) {
    throw Error(std::move(result.error()));
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

template <typename Job>
[[nodiscard]] Result<std::invoke_result_t<Job>> caught(Job job) {
  try {
    return Result<void>().map(job);
  } catch (Error& error) {
    return tl::unexpected(std::move(error));
  }
}

}  // namespace symdoctor
