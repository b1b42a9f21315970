// The library that `run` preloads. It notes each dlopen and each exec in shared memory, and changes neither.
//
// It must load wherever glibc's loader does and leave no mark: so it needs no library and no symbol version, has no
// thread-local storage, and keeps no descriptor.
#include <dlfcn.h>
#include <spawn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "exec.h"
#include "next.h"

// A program may have no libc. It then calls none of the functions here.
#pragma weak syscall
#pragma weak __errno_location
#pragma weak environ
#pragma weak _r_debug

// What the compiler calls by itself. These are private, so that no sanitizer's version is called before it is ready.
asm(".hidden strlen, memcmp, memchr, memcpy, memset");
extern "C" {
std::size_t strlen(const char* text) noexcept {
  const char* end = text;
  while (*end != '\0') {
    ++end;
  }
  return end - text;
}
int memcmp(const void* a, const void* b, std::size_t size) noexcept {
  int difference = 0;
  for (std::size_t at = 0; at < size && difference == 0; ++at) {
    difference = static_cast<const unsigned char*>(a)[at] - static_cast<const unsigned char*>(b)[at];
  }
  return difference;
}
void* memcpy(void* to, const void* from, std::size_t size) noexcept {
  for (std::size_t at = 0; at < size; ++at) {
    static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
  }
  return to;
}
void* memset(void* to, int byte, std::size_t size) noexcept {
  for (std::size_t at = 0; at < size; ++at) {
    static_cast<char*>(to)[at] = static_cast<char>(byte);
  }
  return to;
}
// <cstring> declares two C++ overloads under this name.
void* find_byte(char* bytes, int byte, std::size_t size) asm("memchr");
void* find_byte(char* bytes, int byte, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) {
    if (bytes[at] == static_cast<char>(byte)) {
      return bytes + at;
    }
  }
  return nullptr;
}
}

namespace symdoctor::recorder {
namespace {

TraceHeader* g_trace = nullptr;
std::uint32_t g_last_event = 0;
long g_opener = 0;  // The thread whose dlopen has no outcome in the trace yet.

template <auto wrapper>
void* g_next = nullptr;

// The function that `wrapper` stands in front of.
template <auto wrapper>
auto next(const char* name) {
  if (g_next<wrapper> == nullptr) {
    g_next<wrapper> = next_function(name);
  }
  return reinterpret_cast<decltype(wrapper)>(g_next<wrapper>);
}
#define SYMDOCTOR_NEXT(name) symdoctor::recorder::next<name>(#name)

void record(EventKind kind, std::initializer_list<const char*> texts = {}, int number = 0) {
  if (g_trace != nullptr && (g_trace->is_closed == 0 || kind == EventKind::start)) {
    const std::uint32_t previous = __atomic_load_n(&g_last_event, __ATOMIC_RELAXED);
    const std::uint32_t event = append(*g_trace, {.kind = kind, .previous = previous, .number = number}, texts);
    __atomic_store_n(&g_last_event, event, __ATOMIC_RELAXED);
  }
}

bool take_pending_open() {
  long thread = __atomic_load_n(&g_opener, __ATOMIC_RELAXED) == 0 ? -1 : syscall(SYS_gettid);
  return __atomic_compare_exchange_n(&g_opener, &thread, 0, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

char* record_outcome() {
  char* message = SYMDOCTOR_NEXT(dlerror)();
  record(message != nullptr ? EventKind::failed : EventKind::loaded, {message != nullptr ? message : ""});
  return message;
}

// dlopen is left by a jump, so its outcome is fetched later: just before the next call that would discard it anyway.
[[gnu::noinline]] void settle_open() {
  if (take_pending_open()) {
    record_outcome();
  }
}

[[gnu::noinline]] void record_open(const char* name, int flags, void* caller) {
  settle_open();
  const bool only_asks = (flags & RTLD_NOLOAD) != 0 && (flags & RTLD_GLOBAL) == 0;
  if (g_trace == nullptr || name == nullptr || *name == '\0' || only_asks) {
    return;
  }
  Dl_info object{};
  link_map* map = nullptr;
  SYMDOCTOR_NEXT(dladdr1)(caller, &object, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  Path cwd;
  const bool is_relative = *name != '/' && syscall(SYS_getcwd, cwd.data(), cwd.size()) > 0;
  record(EventKind::open, {name, map != nullptr ? map->l_name : "", is_relative ? cwd.data() : ""}, flags);
  __atomic_store_n(&g_opener, syscall(SYS_gettid), __ATOMIC_RELAXED);
}

template <typename Exec>
int exec_with(Exec exec, const char* name, const char* folders, char* const* arguments, Variables variables) {
  errno = start_program(g_trace, name, folders, variables, [&](Variables all) {
    exec(name, arguments, all);
    return errno;
  });
  return -1;
}

// For execl() and its kin, whose list of arguments ends in a null pointer. The variables may come after that.
int exec_list(int (*exec)(const char*, char* const*, char* const*), const char* name, const char* first, va_list rest,
              bool has_variables) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* argument = first; argument != nullptr; argument = va_arg(counted, char*)) {
    ++count;
  }
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) {
    arguments[index] = va_arg(rest, char*);
  }
  return exec(name, arguments, has_variables ? va_arg(rest, char**) : environ);
}

// system() and popen() start their shell inside libc, out of our reach. That shell is told to become a watched one.
template <typename Start>
void through_shell(const char* command, Start start) {
  constexpr std::size_t k_longest = 8192;
  const char* const preload = value_in(environ, k_preload);
  // `env` puts the two variables last only when it has neither.
  if (struct stat status{}; command == nullptr || strlen(command) > k_longest || preload != nullptr ||
                            !is_executable("/usr/bin/env", status)) {
    start(command);
    return;
  }
  start_program(g_trace, "/bin/sh", nullptr, environ, [&](Variables variables) {
    if (variables == environ) {
      return start(command);
    }
    const char* const library = value_in(variables, k_preload);
    auto* line = static_cast<char*>(alloca(4 * strlen(command) + strlen(library) + k_ticket_length + 100));
    char* end = put(put(put(line, "exec /usr/bin/env "), k_ticket), value_in(variables, k_ticket));
    end = put(put(put(put(end, " "), k_preload), library), " /bin/sh -c '");
    for (const char c : std::string_view(command)) {
      end = put(end, c == '\'' ? "'\\''" : std::string_view(&c, 1));
    }
    put(end, "' sh");
    return start(line);
  });
}

// Takes the two variables out, so that the program and its children have the environment that they would have had.
void hide(char** variables, char** ticket) {
  std::size_t kept = 0;
  const std::array<char*, 2> ours = {ticket[0], ticket[1]};
  for (char** variable = variables; *variable != nullptr; ++variable) {
    if (*variable != ours[0] && *variable != ours[1]) {
      variables[kept++] = *variable;
    }
  }
  // Some runtimes find the auxiliary vector behind the variables. The two places that are left become an entry of it.
  variables[kept] = nullptr;
  variables[kept + 1] = reinterpret_cast<char*>(AT_IGNORE);  // NOLINT(*-no-int-to-ptr)
  for (char* text : ours) {
    memset(text, 0, strlen(text));
  }
}

// The library is linked to be initialised first, which is before libc has set `environ`.
[[gnu::constructor]] void on_start(int /*count*/, char** /*arguments*/, char** given) {
  char** variables = &environ != nullptr && environ != nullptr ? environ : given;
  char** ticket = variables;
  while (*ticket != nullptr && !std::string_view(*ticket).starts_with(k_ticket)) {
    ++ticket;
  }
  if (*ticket == nullptr || strlen(*ticket) != k_ticket_length || ticket[1] == nullptr) {
    return;
  }
  if (&syscall != nullptr) {
    const int old_errno = errno;
    const long address = syscall(SYS_shmat, ticket_number(*ticket, 0), nullptr, 0L);
    auto* trace = reinterpret_cast<TraceHeader*>(address);  // NOLINT(*-no-int-to-ptr)
    if (address != -1 && trace->token == ticket_number(*ticket, 1)) {
      g_trace = trace;
      g_last_event = static_cast<std::uint32_t>(ticket_number(*ticket, 2));
      record(EventKind::start);
    } else if (address != -1) {
      syscall(SYS_shmdt, address);
    }
    errno = old_errno;
  }
  hide(variables, ticket);
}

[[gnu::destructor]] void on_exit() {
  settle_open();
  record(EventKind::exit);
}

}  // namespace
}  // namespace symdoctor::recorder

using namespace symdoctor::recorder;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

// The loader takes the search path and the scope from the return address, so these two must end in a jump. The build
// asks for that, and a test checks it.
void* dlopen(const char* name, int flags) noexcept {
  record_open(name, flags, __builtin_return_address(0));
  return SYMDOCTOR_NEXT(dlopen)(name, flags);
}

void* dlsym(void* handle, const char* name) noexcept {
  settle_open();
  return SYMDOCTOR_NEXT(dlsym)(handle, name);
}

int dlclose(void* handle) noexcept {
  settle_open();
  record(EventKind::close, {static_cast<const link_map*>(handle)->l_name});
  return SYMDOCTOR_NEXT(dlclose)(handle);
}

char* dlerror() noexcept {
  if (take_pending_open()) {
    return record_outcome();
  }
  char* message = SYMDOCTOR_NEXT(dlerror)();
  if (message != nullptr) {
    record(EventKind::error, {message});
  }
  return message;
}

int execve(const char* path, char* const* arguments, Variables variables) noexcept {
  return exec_with(SYMDOCTOR_NEXT(execve), path, nullptr, arguments, variables);
}

int execvpe(const char* name, char* const* arguments, Variables variables) noexcept {
  return exec_with(SYMDOCTOR_NEXT(execvpe), name, search_path(), arguments, variables);
}

int execv(const char* path, char* const* arguments) noexcept {
  return execve(path, arguments, environ);
}

int execvp(const char* name, char* const* arguments) noexcept {
  return execvpe(name, arguments, environ);
}

#define SYMDOCTOR_EXEC_LIST(name, exec, has_variables)                    \
  int name(const char* path, const char* first, ...) noexcept {           \
    va_list rest;                                                         \
    va_start(rest, first);                                                \
    const int result = exec_list(exec, path, first, rest, has_variables); \
    va_end(rest);                                                         \
    return result;                                                        \
  }
SYMDOCTOR_EXEC_LIST(execl, execve, false)
SYMDOCTOR_EXEC_LIST(execle, execve, true)
SYMDOCTOR_EXEC_LIST(execlp, execvpe, false)

#define SYMDOCTOR_SPAWN(spawn, folders)                                                         \
  int spawn(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,            \
            const posix_spawnattr_t* attributes, char* const* arguments, Variables variables) { \
    return start_program(g_trace, name, folders, variables, [&](Variables all) {                \
      return SYMDOCTOR_NEXT(spawn)(pid, name, actions, attributes, arguments, all);             \
    });                                                                                         \
  }
SYMDOCTOR_SPAWN(posix_spawn, nullptr)
SYMDOCTOR_SPAWN(posix_spawnp, search_path())

int system(const char* command) {
  int status = -1;
  through_shell(command, [&](const char* line) {
    status = SYMDOCTOR_NEXT(system)(line);
    return status == -1 ? errno : 0;
  });
  return status;
}

FILE* popen(const char* command, const char* mode) {
  FILE* stream = nullptr;
  through_shell(command, [&](const char* line) {
    stream = SYMDOCTOR_NEXT(popen)(line, mode);
    return stream == nullptr ? errno : 0;
  });
  return stream;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
