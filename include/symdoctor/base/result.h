#pragma once

#include <fmt/format.h>

#include <string>
#include <tl/expected.hpp>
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

}  // namespace symdoctor
