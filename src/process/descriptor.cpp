#include "symdoctor/process/descriptor.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace symdoctor::process {

int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno == EAGAIN) {  // Some parents hand down a pipe that does not block.
      pollfd room{.fd = descriptor, .events = POLLOUT};
      poll(&room, 1, -1);
    } else if (written < 0 && errno != EINTR) {
      return errno;
    }
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
  return 0;
}

std::optional<std::string> read_rest(int descriptor) {
  std::string text;
  std::array<char, 16384> buffer;
  ssize_t count = 0;
  while ((count = read(descriptor, buffer.data(), buffer.size())) > 0) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return count == 0 ? std::optional(text) : std::nullopt;
}

}  // namespace symdoctor::process
