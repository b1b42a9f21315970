// The command stays in our process group, so it has the terminal just as we do. We block the signals that would end us,
// hand on those that were meant for us alone, and stop when the command stops.

#include "symdoctor/process/traced.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include "error_tap.h"
#include "exec.h"
#include "trace.h"

namespace symdoctor::process {
namespace {

sigset_t relayed_signals() {
  sigset_t set;
  sigfillset(&set);
  for (const int own : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigdelset(&set, own);
  }
  return set;
}

// A signal does not say whether it was sent to us or to our whole group, in which case the command has it already. The
// witness is one more member of the group, which can be asked. It also clears up should we be killed.
class Witness {
 public:
  explicit Witness(Trace& trace) {
    std::array<int, 2> ends{-1, -1};
    m_pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    m_line = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    if (m_pid == 0) {
      m_line.close();
      close_all_but({theirs.number()});
      answer(theirs.number());
      trace.close(true);
      _exit(0);
    }
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() { dismiss(); }

  void dismiss() {
    if (m_pid > 0) {
      kill(m_pid, SIGKILL);
      waitpid(std::exchange(m_pid, -1), nullptr, 0);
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

// As they were before we touched them.
struct Signals {
  sigset_t mask{};
  sighandler_t on_child = SIG_DFL;
};

[[noreturn]] void become(const TracedCommand& command, TraceHeader* trace, const Signals& original, int failures) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  clearenv();
  for (const auto& [name, value] : command.environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> arguments = pointers_to(command.arguments);
  signal(SIGCHLD, original.on_child);
  sigprocmask(SIG_SETMASK, &original.mask, nullptr);
  const auto exec = [&arguments](recorder::Variables variables) {
    execvpe(arguments[0], arguments.data(), variables);
    return errno;
  };
  const int error = command.cwd.empty() || chdir(command.cwd.c_str()) == 0
                        ? recorder::start_program(trace, arguments[0], recorder::search_path(), environ, exec)
                        : errno;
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

int attend(pid_t command, const Descriptor& signals, Witness& witness) {
  for (;;) {
    pollfd wait{signals.number(), POLLIN, 0};
    poll(&wait, 1, -1);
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

bool has_survivors() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

Result<TracedEnding> run_in(Trace& trace, ErrorTap& tap, const TracedCommand& command, const Signals& original) {
  const sigset_t relayed = relayed_signals();
  Witness witness(trace);
  const Descriptor signals(signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK));
  std::array<int, 2> ends{-1, -1};
  const pid_t pid = signals && pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid == 0) {
    tap.connect();
    become(command, trace.header(), original, ends[1]);
  }
  const int error = errno;
  const Descriptor failures(ends[0]);
  close(ends[1]);
  if (pid < 0) {
    trace.close(false);
    return failure("cannot start {}: {}", command.arguments.front(), std::strerror(error));
  }
  TracedEnding result{.obstacle = trace.obstacle()};
  std::ignore = read(failures.number(), &result.start_error, sizeof result.start_error);
  const int status = attend(pid, signals, witness);
  result.ending.kind = WIFSIGNALED(status) ? Ending::Kind::signalled : Ending::Kind::exited;
  result.ending.number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  witness.dismiss();
  result.trace = trace.close(has_survivors());
  result.printed = tap.finish();
  return result;
}

}  // namespace

Result<TracedEnding> run_traced(const TracedCommand& command) {
  const sigset_t relayed = relayed_signals();
  Signals original;
  sigprocmask(SIG_BLOCK, &relayed, &original.mask);
  original.on_child = signal(SIGCHLD, SIG_DFL);
  ErrorTap tap;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Trace trace(command.environment);
  Result<TracedEnding> result = run_in(trace, tap, command, original);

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
