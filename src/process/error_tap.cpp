#include "error_tap.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::process {
namespace {

constexpr std::size_t k_tail_size = 256 << 10;

// It lives for as long as anything can write to the pipe, which a daemon may do after symdoctor has gone. When `line`
// is shut, it copies what is in the pipe by then, and answers with the tail.
[[noreturn]] void relay(int pipe, Descriptor line) {
  prctl(PR_SET_NAME, "stderr-relay");
  close_all_but({pipe, line.number(), STDERR_FILENO});
  std::string tail;
  std::array<char, 65536> buffer;
  const auto copy = [&] {
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    tail.erase(0, tail.size() > 2 * k_tail_size ? k_tail_size : 0);
    tail += piece;
    // When our reader has gone, the command must find its own gone too.
    if (count <= 0 || write_all(STDERR_FILENO, piece) != 0) {
      close(std::exchange(pipe, -1));
      close(STDERR_FILENO);
    }
    return count;
  };
  while (pipe >= 0 || line) {
    std::array<pollfd, 2> waits{{{pipe, POLLIN, 0}, {line.number(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[1].revents == 0) {
      copy();
      continue;
    }
    int left = 0;
    for (ioctl(pipe, FIONREAD, &left); left > 0 && pipe >= 0;) {
      left -= static_cast<int>(copy());
    }
    std::ignore = write_all(line.number(), tail);
    line.close();
  }
  _exit(0);
}

}  // namespace

void close_all_but(std::initializer_list<int> kept) {
  std::vector<int> numbers;  // Listed first, since the listing has a descriptor too.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    numbers.push_back(static_cast<int>(to_number(entry.path().filename().native()).value_or(0)));
  }
  for (const int number : numbers) {
    if (!is_in(kept, number)) {
      close(number);
    }
  }
}

ErrorTap::ErrorTap() {
  struct stat errors{};
  struct stat output{};
  if (fstat(STDERR_FILENO, &errors) == 0 && S_ISREG(errors.st_mode)) {
    m_file = Descriptor(open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC));
    m_start = errors.st_size;
  }
  std::array<int, 2> pipe{-1, -1};
  std::array<int, 2> line{-1, -1};
  // Without /proc, the relay could not close its own copy of the command's end.
  if (!S_ISFIFO(errors.st_mode) || access("/proc/self/fd", R_OK) != 0 || pipe2(pipe.data(), O_CLOEXEC) != 0) {
    return;
  }
  const Descriptor source(pipe[0]);
  Descriptor sink(pipe[1]);
  const bool has_line = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line.data()) == 0;
  Descriptor ours(line[0]);
  Descriptor theirs(line[1]);
  // The relay is a grandchild, so that our children are the command's processes alone.
  const pid_t child = has_line ? fork() : -1;
  if (child == 0) {
    const pid_t grandchild = fork();
    if (grandchild == 0) {
      relay(source.number(), std::move(theirs));
    }
    _exit(grandchild < 0 ? 1 : 0);
  }
  if (int status = 1; child > 0 && waitpid(child, &status, 0) == child && status == 0) {
    m_pipe = std::move(sink);
    m_relay = std::move(ours);
    m_takes_output =
        fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
  }
}

void ErrorTap::connect() const {
  if (m_pipe) {
    dup2(m_pipe.number(), STDERR_FILENO);
  }
  if (m_takes_output) {
    dup2(m_pipe.number(), STDOUT_FILENO);
  }
}

std::optional<std::string> ErrorTap::finish() {
  m_pipe.close();
  if (m_relay) {
    shutdown(m_relay.number(), SHUT_WR);
    return read_rest(m_relay.number());
  }
  const off_t end = m_file ? lseek(m_file.number(), 0, SEEK_END) : -1;
  if (end < 0) {
    return std::nullopt;
  }
  lseek(m_file.number(), std::max(m_start, end - static_cast<off_t>(k_tail_size)), SEEK_SET);
  return read_rest(m_file.number());
}

}  // namespace symdoctor::process
