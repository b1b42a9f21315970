#include "symdoctor/process/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>

#include <atomic>
#include <tuple>
#include "symdoctor/base/lists.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::process {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<bool>& interrupted() {
  static std::atomic<bool> flag;
  return flag;
}

// The input is a socket: a write to a child that has died must not raise SIGPIPE, and only send() can promise that.
struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

// Input, output, errors, and one that carries errno when exec fails.
using Channels = std::array<Channel, 4>;

bool connect_all(Channels& channels) {
  for (Channel& channel : channels) {
    std::array<int, 2> ends{};
    const int result = &channel == &channels.front() ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                                                     : pipe2(ends.data(), O_CLOEXEC);
    if (result != 0) {
      return false;
    }
    channel.ours = Descriptor(ends[0]);
    // Above the standard three, which may be closed here, so that no dup2 overwrites another channel.
    const Descriptor theirs(ends[1]);
    channel.theirs = Descriptor(fcntl(theirs.number(), F_DUPFD_CLOEXEC, 3));
    if (!channel.theirs) {
      return false;
    }
  }
  return true;
}

// Runs between fork and exec, where another thread may hold malloc's lock: system calls only.
[[noreturn]] void become(const Child& child, const Channels& channels, char** arguments, char** variables) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGPIPE, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) {
    dup2(channels[stream].theirs.number(), stream);
  }
  if (child.cwd.empty() || chdir(child.cwd.c_str()) == 0) {
    execve(arguments[0], arguments, variables);
  }
  const int error = errno;
  _exit(write(channels[3].theirs.number(), &error, sizeof error) < 0 ? 126 : 127);
}

Result<pid_t> start(const Child& child, Channels& channels) {
  const auto variables = mapped(child.environment, [](const auto& one) { return one.first + "=" + one.second; });
  std::vector<char*> argument_pointers = pointers_to(child.arguments);
  std::vector<char*> variable_pointers = pointers_to(variables);

  signal(SIGCHLD, SIG_DFL);  // Where our parent ignores it, the kernel would throw the exit status away.
  const pid_t id = connect_all(channels) ? fork() : -1;
  if (id == 0) {
    become(child, channels, argument_pointers.data(), variable_pointers.data());
  }
  int error = errno;
  for (Channel& channel : channels) {
    channel.theirs.close();
  }
  if (id > 0) {
    if (read(channels[3].ours.number(), &error, sizeof error) <= 0) {
      return id;
    }
    waitpid(id, nullptr, 0);
  }
  return failure("cannot start {}: {}", child.arguments.front(), std::strerror(error));
}

void feed(Descriptor& to, std::span<Bytes>& pieces) {
  if (!pieces.empty()) {
    const ssize_t count = send(to.number(), pieces[0].data(), pieces[0].size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
      pieces = {};
    } else if (pieces[0].remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0))); pieces[0].empty()) {
      pieces = pieces.subspan(1);
    }
  }
  if (pieces.empty()) {
    to.close();
  }
}

// Returns whether anything was dropped.
bool drain(Descriptor& from, std::string& text, const Child& child) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(from.number(), buffer.data(), buffer.size());
  if (count <= 0) {
    if (count == 0 || errno != EINTR) {
      from.close();
    }
    return false;
  }
  if (child.is_shown) {
    std::ignore = write_all(STDERR_FILENO, {buffer.data(), static_cast<std::size_t>(count)});
  }
  const std::size_t kept = std::min(static_cast<std::size_t>(count), child.output_limit - text.size());
  text.append(buffer.data(), kept);
  return kept < static_cast<std::size_t>(count);
}

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers = mapped(words, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pointers.push_back(nullptr);
  return pointers;
}

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // With no SA_RESTART, so that a question at the terminal ends too. What nohup ignores stays ignored.
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      action = {};
      action.sa_handler = [](int /*signal*/) { interrupted() = true; };
      sigaction(number, &action, nullptr);
    }
  }
}

bool was_interrupted() {
  return interrupted();
}

Result<Ending> run_captured(const Child& child) {
  if (was_interrupted()) {
    return Ending{.kind = Ending::Kind::interrupted};
  }
  Channels channels;
  const Result<pid_t> id = start(child, channels);
  if (!id) {
    return pass_on(id);
  }
  Descriptor& input = channels[0].ours;
  Descriptor& output = channels[1].ours;
  Descriptor& errors = channels[2].ours;
  std::vector<Bytes> pieces = child.input;
  std::span<Bytes> unsent = pieces;

  Ending ending;
  int status = 0;
  bool has_ended = false;
  for (const auto deadline = Clock::now() + child.time_limit; Clock::now() < deadline && !was_interrupted();) {
    std::array<pollfd, 3> waits{{{input.number(), POLLOUT}, {output.number(), POLLIN}, {errors.number(), POLLIN}}};
    // The child may leave its streams to a grandchild, so their end is not waited for once it has gone.
    const int patience_ms = output || errors ? 50 : 1;
    if (poll(waits.data(), waits.size(), has_ended ? 0 : patience_ms) == 0) {
      if (has_ended) {
        break;
      }
      has_ended = waitpid(*id, &status, WNOHANG) == *id;
    }
    if (waits[0].revents != 0) {
      feed(input, unsent);
    }
    if (waits[1].revents != 0) {
      ending.is_output_cut |= drain(output, ending.output, child);
    }
    if (waits[2].revents != 0) {
      drain(errors, ending.errors, child);
    }
  }

  if (!has_ended && waitpid(*id, &status, WNOHANG) != *id) {
    kill(-*id, SIGKILL);
    kill(*id, SIGKILL);  // It may have left its group.
    waitpid(*id, nullptr, 0);
    ending.kind = was_interrupted() ? Ending::Kind::interrupted : Ending::Kind::timed_out;
  } else {
    ending.kind = WIFSIGNALED(status) ? Ending::Kind::signalled : Ending::Kind::exited;
    ending.number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  }
  return ending;
}

std::string describe(const Ending& ending) {
  if (ending.kind == Ending::Kind::interrupted) {
    return "was interrupted";
  }
  if (ending.kind == Ending::Kind::timed_out) {
    return "did not finish in time";
  }
  if (ending.kind == Ending::Kind::signalled) {
    return fmt::format("was killed by signal {} ({})", ending.number, strsignal(ending.number));
  }
  return fmt::format("exited with status {}", ending.number);
}

}  // namespace symdoctor::process
