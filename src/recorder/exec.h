// Handing the recorder on to a new program. LD_PRELOAD is never simply inherited: a loader that cannot take the library
// says so on stderr. So it is added for one exec at a time, to a program that has been looked at, and the recorder
// removes it again. Like append.h, this is safe between vfork and exec.
#pragma once

#include <alloca.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "append.h"
#include "symdoctor/base/bytes.h"

// The linker's name for the header of the file that this code is in.
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace symdoctor::recorder {

using process::Watch;
using Path = std::array<char, PATH_MAX>;
using Variables = char* const*;

// Followed by the trace's id, its token and the exec's offset, each as 16 letters.
constexpr std::string_view k_ticket = "SYMDOCTOR_RUN=";
constexpr std::string_view k_preload = "LD_PRELOAD=";
constexpr std::size_t k_ticket_length = k_ticket.size() + std::size_t{3} * 16;

inline char* put_number(char* to, std::uint64_t number) {
  for (int digit = 0; digit < 16; ++digit, number >>= 4U) {
    *to++ = static_cast<char>('a' + (number & 15U));
  }
  *to = '\0';
  return to;
}

inline std::uint64_t ticket_number(const char* ticket, std::size_t index) {
  std::uint64_t number = 0;
  for (std::size_t digit = 16; digit > 0; --digit) {
    number = number << 4U | static_cast<unsigned>(ticket[k_ticket.size() + index * 16 + digit - 1] - 'a');
  }
  return number;
}

// The last one, as the loader takes it; null when there is none. `name` ends in `=`.
inline const char* value_in(Variables variables, std::string_view name) {
  const char* value = nullptr;
  for (; variables != nullptr && *variables != nullptr; ++variables) {
    value = std::string_view(*variables).starts_with(name) ? *variables + name.size() : value;
  }
  return value;
}

inline const char* search_path() {
  const char* folders = value_in(environ, "PATH=");
  return folders != nullptr ? folders : "/bin:/usr/bin";
}

inline bool is_executable(const char* path, struct stat& status) {
  return syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
         syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

// As execvp() searches. With no `folders`, the name is a path.
inline bool locate(std::string_view name, const char* folders, Path& path) {
  const char* folder = folders == nullptr || name.find('/') != std::string_view::npos ? "" : folders;
  for (struct stat status{};; ++folder) {
    const std::size_t length = std::min(std::string_view(folder).find(':'), std::string_view(folder).size());
    if (length + name.size() + 2 <= path.size()) {
      put(put(put(path.data(), {folder, length}), length == 0 ? "" : "/"), name);
      if (is_executable(path.data(), status)) {
        return true;
      }
    }
    folder += length;
    if (*folder == '\0') {
      return false;
    }
  }
}

// AddressSanitizer ends a program in which another library comes before its own.
template <typename FindSegment>
bool needs_asan(Bytes file, FindSegment find_segment) {
  const auto dynamic = find_segment([](const Elf64_Phdr& one) { return one.p_type == PT_DYNAMIC; });
  std::uint64_t strings = 0;
  std::optional<std::uint64_t> first_need;
  for (std::uint64_t at = 0; dynamic && at < std::min<std::uint64_t>(dynamic->p_filesz, file.size());
       at += sizeof(Elf64_Dyn)) {
    const Elf64_Dyn tag = read_at<Elf64_Dyn>(file, dynamic->p_offset + at).value_or(Elf64_Dyn{});
    strings = tag.d_tag == DT_STRTAB ? tag.d_un.d_ptr : strings;
    first_need = tag.d_tag == DT_NEEDED && !first_need ? tag.d_un.d_val : first_need;
  }
  const auto holder = find_segment(
      [strings](const Elf64_Phdr& one) { return one.p_type == PT_LOAD && strings - one.p_vaddr < one.p_filesz; });
  return holder && first_need &&
         c_string_at(file, strings - holder->p_vaddr + holder->p_offset + *first_need).value_or("").find("asan") !=
             std::string_view::npos;
}

inline Watch watch_for_elf(Bytes file) {
  const std::optional<Elf64_Ehdr> header = read_at<Elf64_Ehdr>(file, 0);
  if (!header || !file.starts_with(ELFMAG)) {
    return Watch::unreadable;
  }
  if (header->e_machine != __ehdr_start.e_machine || header->e_ident[EI_CLASS] != ELFCLASS64) {
    return Watch::other_machine;
  }
  const auto find_segment = [&](auto is_wanted) -> std::optional<Elf64_Phdr> {
    for (std::uint64_t index = 0; index < header->e_phnum; ++index) {
      const auto segment = read_at<Elf64_Phdr>(file, header->e_phoff + index * sizeof(Elf64_Phdr));
      if (segment && is_wanted(*segment)) {
        return segment;
      }
    }
    return std::nullopt;
  };
  const auto interpreter = find_segment([](const Elf64_Phdr& one) { return one.p_type == PT_INTERP; });
  if (!interpreter) {
    return Watch::is_static;
  }
  if (c_string_at(file, interpreter->p_offset).value_or("").find("/ld-linux") == std::string_view::npos) {
    return Watch::other_loader;
  }
  return needs_asan(file, find_segment) ? Watch::sanitized : Watch::watched;
}

// Empty for what cannot be read.
inline Bytes map_file(const char* path, std::size_t size) {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const long address = file < 0 ? -1 : syscall(SYS_mmap, nullptr, size, long{PROT_READ}, long{MAP_PRIVATE}, file, 0L);
  syscall(SYS_close, file);
  return address == -1 ? Bytes() : Bytes(reinterpret_cast<const char*>(address), size);  // NOLINT(*-no-int-to-ptr)
}

// A script's path is replaced by that of its interpreter.
inline Watch watch_for_file(Path& path) {
  constexpr int k_most_interpreters = 5;  // The kernel's limit.
  struct stat status{};
  for (int level = 0; level < k_most_interpreters && is_executable(path.data(), status); ++level) {
    const Bytes file = map_file(path.data(), static_cast<std::size_t>(status.st_size));
    const bool is_script = file.starts_with("#!");
    const Watch watch = (status.st_mode & (S_ISUID | S_ISGID)) != 0 ? Watch::privileged : watch_for_elf(file);
    if (is_script) {
      Bytes line(file.data() + 2, std::min<std::size_t>(file.size(), 256) - 2);
      line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
      line.remove_suffix(line.size() - std::min(line.find_first_of(" \t\n"), line.size()));
      put(path.data(), line);
    }
    syscall(SYS_munmap, file.data(), file.size());
    if (!is_script) {
      return watch;
    }
  }
  return Watch::unreadable;
}

inline Watch watch_for(const TraceHeader& trace, Path& path, Variables variables) {
  const Watch by_file = watch_for_file(path);
  if (trace.recorder[0] == '\0') {
    return Watch::unavailable;
  }
  if (syscall(SYS_getuid) != trace.user || syscall(SYS_geteuid) != trace.user ||
      syscall(SYS_getgid) != syscall(SYS_getegid)) {
    return Watch::other_user;
  }
  // A sandbox may let a file be seen and not be opened, or be read and not be run.
  const long file = syscall(SYS_openat, AT_FDCWD, trace.recorder.data(), O_RDONLY | O_CLOEXEC);
  const long code = syscall(SYS_mmap, nullptr, 1L, long{PROT_READ | PROT_EXEC}, long{MAP_PRIVATE}, file, 0L);
  syscall(SYS_close, file);
  if (code == -1) {
    return Watch::other_root;
  }
  syscall(SYS_munmap, code, 1L);
  // The loader's own output would name the recorder.
  const bool is_debugged = value_in(variables, "LD_DEBUG=") || value_in(variables, "LD_TRACE_LOADED_OBJECTS=");
  return by_file == Watch::watched && is_debugged ? Watch::debugged : by_file;
}

// Records that `name` is about to be started, and calls `start(variables)`, which returns 0 or an errno value. For a
// program that is watched, the variables end with the ticket and LD_PRELOAD.
template <typename Start>
int start_program(TraceHeader* trace, const char* name, const char* folders, Variables variables, Start start) {
  const int old_errno = errno;
  Path path;
  std::uint32_t exec = 0;
  Watch watch = Watch::unavailable;
  if (trace != nullptr && trace->is_closed == 0 && locate(name, folders, path)) {
    Path cwd;
    watch = watch_for(*trace, path, variables);
    exec = append(*trace, {.kind = EventKind::exec, .number = static_cast<std::int32_t>(watch)},
                  {path.data(), syscall(SYS_getcwd, cwd.data(), cwd.size()) > 0 ? cwd.data() : "/"}, variables);
  }
  // symdoctor closes the trace and then looks for execs under way, so one of us sees the other.
  const bool is_closed = exec != 0 && __atomic_load_n(&trace->is_closed, __ATOMIC_SEQ_CST) != 0;
  std::array<char, k_ticket_length + 1> ticket;
  if (is_closed) {
    event_at(*trace, exec).kind = EventKind::none;
  } else if (exec != 0 && watch == Watch::watched) {
    put_number(put_number(put_number(put(ticket.data(), k_ticket), trace->id), trace->token), exec);
    const char* const set = value_in(variables, k_preload);
    const std::string_view own = set != nullptr ? set : "";
    auto* preload = static_cast<char*>(alloca(k_preload.size() + own.size() + 1 + trace->recorder.size()));
    put(put(put(put(preload, k_preload), own), ":"), trace->recorder.data());
    std::size_t count = 0;
    while (variables != nullptr && variables[count] != nullptr) {
      ++count;
    }
    auto** more = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
    for (std::size_t index = 0; index < count; ++index) {
      more[index] = variables[index];
    }
    more[count] = ticket.data();
    more[count + 1] = preload;
    more[count + 2] = nullptr;
    variables = more;
  }
  errno = old_errno;
  const int error = start(variables);
  if (error != 0 && exec != 0) {
    event_at(*trace, exec).kind = EventKind::none;
  }
  return error;
}

}  // namespace symdoctor::recorder
