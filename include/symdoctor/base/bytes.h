#pragma once

// Every offset and size that comes from a file goes through these functions.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

namespace symdoctor {

using Bytes = std::string_view;

// Both numbers come from the file, so their sum may wrap. Compare by subtracting.
[[nodiscard]] inline std::optional<Bytes> slice(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    return std::nullopt;
  }
  return Bytes(bytes.data() + offset, size);
}

// A value in this machine's byte order, at any alignment.
template <typename T>
[[nodiscard]] std::optional<T> read_at(Bytes bytes, std::uint64_t offset) {
  static_assert(std::is_trivially_copyable_v<T>);
  if (offset > bytes.size() || sizeof(T) > bytes.size() - offset) {
    return std::nullopt;
  }
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

// Nothing unless the terminating NUL lies within the bytes.
[[nodiscard]] inline std::optional<std::string_view> c_string_at(Bytes bytes, std::uint64_t offset) {
  const std::size_t end = offset < bytes.size() ? bytes.find('\0', offset) : Bytes::npos;
  if (end == Bytes::npos) {
    return std::nullopt;
  }
  return Bytes(bytes.data() + offset, end - offset);  // The recorder links nothing that substr() could throw with.
}

// Like string_view::find, and many times faster on megabytes.
[[nodiscard]] inline std::size_t find_bytes(Bytes text, Bytes part, std::size_t from = 0) {
  if (from >= text.size()) {
    return Bytes::npos;
  }
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? Bytes::npos : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace symdoctor
