// The command stays in our process group, so it has the terminal just as we do. We block the signals that would end us,
// hand on those that were meant for us alone, and stop when the command stops.

#include "symdoctor/process/traced.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "symdoctor/base/text.h"
#include "trace_folder.h"

namespace symdoctor::process {
namespace {

// Far above what programs open after closing everything, and clear of the numbers that scripts and shells pick: 200,
// 255.
constexpr rlim_t k_trace_descriptor = 210;

sigset_t relayed_signals() {
  sigset_t set;
  sigfillset(&set);
  for (const int own : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigdelset(&set, own);
  }
  return set;
}

// So that a helper holds none of the user's pipes open.
void close_all_but(int kept) {
  for (const std::string& name : names_in("/proc/self/fd")) {
    if (const auto number = static_cast<int>(to_number(name).value_or(0)); number != kept) {
      close(number);
    }
  }
}

// A signal does not say whether it was sent to us or to our whole group, in which case the command has it already. The
// witness is one more member of the group, which can be asked. It also clears up should we be killed.
class Witness {
 public:
  explicit Witness(const TraceFolder& folder) {
    std::array<int, 2> ends{-1, -1};
    m_pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    m_line = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    if (m_pid == 0) {
      m_line.close();
      close_all_but(theirs.number());
      answer(theirs.number());
      folder.remove_when_unused();
    }
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    if (m_pid > 0) {
      kill(m_pid, SIGKILL);
      waitpid(m_pid, nullptr, 0);
    }
  }

  [[nodiscard]] bool has_seen(int signal) const {
    char byte = static_cast<char>(signal);
    pollfd reply{m_line.number(), POLLIN, 0};
    return m_pid > 0 && send(m_line.number(), &byte, 1, MSG_NOSIGNAL) == 1 && poll(&reply, 1, 1000) == 1 &&
           read(m_line.number(), &byte, 1) == 1 && byte != 0;
  }

  void forget(pid_t ended) { m_pid = ended == m_pid ? -1 : m_pid; }

 private:
  static void answer(int line) {
    prctl(PR_SET_NAME, "signal-witness");
    for (char byte = 0; read(line, &byte, 1) == 1; send(line, &byte, 1, MSG_NOSIGNAL)) {
      sigset_t asked;
      sigemptyset(&asked);
      sigaddset(&asked, byte);
      const timespec patience{0, 20'000'000};
      byte = sigtimedwait(&asked, nullptr, &patience) > 0 ? 1 : 0;
    }
  }

  pid_t m_pid = -1;
  Descriptor m_line;
};

// The loader writes to the descriptor that it got, even after the program has closed it and opened a file of its own
// under that number. So the low numbers are taken first, by descriptors that can be neither read nor written.
void take_low_descriptors(int count) {
  for (int number = 0; number < count; ++number) {
    const int flags = fcntl(number, F_GETFD);
    if (flags < 0 || (flags & FD_CLOEXEC) != 0) {
      close(number);
      std::ignore = open("/dev/null", O_PATH);
    }
  }
}

// As they were before we touched them.
struct Signals {
  sigset_t mask{};
  sighandler_t on_child = SIG_DFL;
};

[[noreturn]] void become(TracedCommand command, const std::string& prefix, const Signals& original, int failures) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  command.environment["LD_DEBUG"] = command.categories;
  command.environment["LD_DEBUG_OUTPUT"] = prefix;
  clearenv();
  for (const auto& [name, value] : command.environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> arguments(command.arguments.size() + 1);
  std::transform(command.arguments.begin(), command.arguments.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto low = static_cast<int>(std::min(k_trace_descriptor, limit.rlim_cur / 4));
  failures = fcntl(failures, F_DUPFD_CLOEXEC, low);
  take_low_descriptors(low);
  signal(SIGCHLD, original.on_child);
  sigprocmask(SIG_SETMASK, &original.mask, nullptr);
  if (command.cwd.empty() || chdir(command.cwd.c_str()) == 0) {
    execvp(arguments[0], arguments.data());
  }
  const int error = errno;
  std::ignore = write(failures, &error, sizeof error);
  _exit(error == ENOENT ? 127 : 126);
}

void deliver_to_self(int number) {
  const sighandler_t before = signal(number, SIG_DFL);
  sigset_t one;
  sigset_t mask;
  sigemptyset(&one);
  sigaddset(&one, number);
  kill(getpid(), number);
  sigprocmask(SIG_UNBLOCK, &one, &mask);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  signal(number, before);
}

// The command's status, once it has ended. Its orphans are our children too.
std::optional<int> reap(pid_t command, Witness& witness) {
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (!WIFSTOPPED(status)) {
      witness.forget(pid);
      if (pid == command) {
        return status;
      }
    } else if (pid == command && WSTOPSIG(status) != SIGSTOP) {  // Who sends SIGSTOP would wake only the command.
      deliver_to_self(WSTOPSIG(status));
    }
  }
  return std::nullopt;
}

int attend(pid_t command, const Descriptor& signals, Witness& witness, TraceFolder& folder) {
  for (;;) {
    std::array<pollfd, 2> waits{{{signals.number(), POLLIN, 0}, {folder.news(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (waits[1].revents != 0) {
      folder.look_at_newcomers();
    }
    for (signalfd_siginfo info{}; read(signals.number(), &info, sizeof info) > 0;) {
      const auto number = static_cast<int>(info.ssi_signo);
      if (number == SIGCHLD) {
        if (const std::optional<int> status = reap(command, witness)) {
          return *status;
        }
      } else if (!witness.has_seen(number)) {
        kill(command, number);
      }
    }
  }
}

Result<TracedEnding> run_in(TraceFolder& folder, const TracedCommand& command, const Signals& original, pid_t& pid) {
  const sigset_t relayed = relayed_signals();
  Witness witness(folder);
  const Descriptor signals(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
  std::array<int, 2> ends{-1, -1};
  pid = signals && pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid == 0) {
    become(command, folder.prefix(), original, ends[1]);
  }
  const int error = errno;
  const Descriptor failures(ends[0]);
  close(ends[1]);
  if (pid < 0) {
    return failure("cannot start {}: {}", command.arguments.front(), std::strerror(error));
  }
  TracedEnding result;
  std::ignore = read(failures.number(), &result.start_error, sizeof result.start_error);
  const int status = attend(pid, signals, witness, folder);
  result.ending.kind = WIFSIGNALED(status) ? Ending::Kind::signalled : Ending::Kind::exited;
  result.ending.number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

void clear_up(const TraceFolder& folder) {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  if (ended < 0) {
    folder.remove();
    return;
  }
  folder.empty();
  if (fork() == 0) {
    close_all_but(-1);
    folder.remove_when_unused();
  }
}

}  // namespace

Result<TracedEnding> run_traced(const TracedCommand& command, const std::function<void(const TraceFile&)>& take) {
  Result<TraceFolder> folder = TraceFolder::make(command.environment);
  if (!folder) {
    return pass_on(folder);
  }
  const sigset_t relayed = relayed_signals();
  Signals original;
  sigprocmask(SIG_BLOCK, &relayed, &original.mask);
  original.on_child = signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  pid_t pid = 0;
  Result<TracedEnding> result = run_in(*folder, command, original, pid);
  for (TraceFile& file : folder->files()) {
    file.is_the_command = file.pid == pid;
    take(file);
  }
  clear_up(*folder);

  // What is still pending was meant for the command.
  const timespec at_once{};
  while (sigtimedwait(&relayed, nullptr, &at_once) > 0) {
  }
  sigprocmask(SIG_SETMASK, &original.mask, nullptr);
  return result;
}

int end_like(const Ending& ending) {
  if (ending.kind != Ending::Kind::signalled) {
    return ending.number;
  }
  prctl(PR_SET_DUMPABLE, 0);  // Our core would take the place of the command's.
  deliver_to_self(ending.number);
  return 128 + ending.number;
}

}  // namespace symdoctor::process
