#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace symdoctor::process {

// Owns a file descriptor. A negative number stands for none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
  }
  ~Descriptor() { close(); }

  [[nodiscard]] int number() const { return m_number; }
  explicit operator bool() const { return m_number >= 0; }

  // False when the system reports an error, as a network file system does for a write that it had put off.
  bool close() { return m_number < 0 || ::close(std::exchange(m_number, -1)) == 0; }

 private:
  int m_number;
};

// Returns errno, or 0.
[[nodiscard]] int write_all(int descriptor, std::string_view text);

// To the end of the file. A failure leaves errno set.
[[nodiscard]] std::optional<std::string> read_rest(int descriptor);

}  // namespace symdoctor::process
