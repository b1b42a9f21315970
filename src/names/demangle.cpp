// libstdc++'s demangler has no bound of its own. Each substitution in a name can double the work, so 330 bytes keep it
// busy for minutes. It keeps everything on the stack and takes no lock, so it can be left by a jump at any point: when
// its text grows too long, or, since it does some of that work without printing, when it has used too much time.

#include "symdoctor/names/demangle.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <ctime>

#include "spelling.h"
#include "symdoctor/base/text.h"

// Unlike __cxa_demangle, this hands out its text piece by piece and never allocates.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* mangled, void (*take)(const char*, std::size_t, void*),
                                             void* context);

namespace symdoctor::names {
namespace {

constexpr std::size_t k_longest_symbol = 4096;
constexpr std::size_t k_longest_text = 32768;
// Of the thread's own processor time, which a busy machine does not use up. A real name takes microseconds.
constexpr timespec k_most_time = {.tv_nsec = 50'000'000};
// A doubling takes several bytes, so a name of this length is harmless and can do without the timer's system calls.
constexpr std::size_t k_longest_untimed = 64;
// A file may hold thousands of names that run out of time. After this many, all long names stay mangled.
constexpr int k_most_overruns = 20;

struct Expansion {
  sigjmp_buf way_out;
  volatile std::sig_atomic_t is_running = 0;
  volatile std::sig_atomic_t is_late = 0;
  std::size_t length = 0;
  std::array<char, k_longest_text> text;

  void abandon() {
    if (is_running != 0) {
      is_running = 0;
      siglongjmp(way_out, 1);
    }
  }
};

void take_piece(const char* piece, std::size_t length, void* context) {
  Expansion& expansion = *static_cast<Expansion*>(context);
  if (length > k_longest_text - expansion.length) {
    expansion.abandon();
  }
  expansion.length += std::string_view(piece, length).copy(expansion.text.data() + expansion.length, length);
}

bool expand(const char* symbol, Expansion& expansion) {
  if (sigsetjmp(expansion.way_out, 0) != 0) {
    return false;
  }
  expansion.is_running = 1;
  const bool is_read = __gcclibcxx_demangle_callback(symbol, take_piece, &expansion) == 0;
  expansion.is_running = 0;
  return is_read;
}

bool catch_alarms() {
  struct sigaction action{};
  action.sa_sigaction = [](int /*signal*/, siginfo_t* alarm, void* /*context*/) {
    if (alarm->si_code == SI_TIMER) {
      Expansion& expansion = *static_cast<Expansion*>(alarm->si_value.sival_ptr);
      expansion.is_late = 1;
      expansion.abandon();
    }
  };
  action.sa_flags = SA_SIGINFO | SA_NODEFER;  // The jump would leave the signal blocked.
  return sigaction(SIGVTALRM, &action, nullptr) == 0;
}

bool expand_in_time(const char* symbol, Expansion& expansion) {
  static const bool k_catches_alarms = catch_alarms();
  static std::atomic<int> overruns = 0;
  if (overruns >= k_most_overruns) {
    return false;
  }
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGVTALRM;
  event.sigev_value.sival_ptr = &expansion;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));  // glibc has no public name for this member.
  timer_t timer{};
  if (!k_catches_alarms || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) {
    return expand(symbol, expansion);  // A sandbox may forbid timers. The bound on the text still holds.
  }
  const itimerspec limit = {.it_interval = k_most_time, .it_value = k_most_time};
  timer_settime(timer, 0, &limit, nullptr);
  const bool is_read = expand(symbol, expansion);
  timer_delete(timer);
  overruns += expansion.is_late;
  return is_read;
}

}  // namespace

std::optional<std::string> demangle(std::string_view symbol) {
  // Without the prefix, the C function `f` would be read as the type float.
  if (!symbol.starts_with("_Z") || symbol.size() > k_longest_symbol || symbol.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  Expansion expansion;
  if (!(symbol.size() > k_longest_untimed ? expand_in_time : expand)(std::string(symbol).c_str(), expansion)) {
    return std::nullopt;
  }
  return std::string(expansion.text.data(), expansion.length);
}

std::string readable(std::string_view symbol) {
  const std::optional<std::string> text = demangle(symbol);
  return text ? replace_all(shortened(*text), "__cxx11::", "") : std::string(symbol);
}

}  // namespace symdoctor::names
