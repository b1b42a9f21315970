// The trace of `run`: one block of shared memory, to which every watched process appends events.
#pragma once

#include <array>
#include <cstdint>

namespace symdoctor::process {

struct TraceHeader {
  std::uint64_t token = 0;  // Tells this block from a stranger's that has the same id in another IPC namespace.
  std::int32_t id = 0;      // For shmat().
  std::uint32_t user = 0;
  std::uint32_t capacity = 0;
  std::uint32_t used = 0;  // No free place lies before this.
  std::uint32_t is_cut = 0;
  std::uint32_t is_closed = 0;       // The command has ended, so no further program is watched.
  std::array<char, 256> recorder{};  // The library's path; empty when there is none.
};

// Each with its `number`, and its texts.
enum class EventKind : std::uint32_t {
  none,    // Unfinished, or an exec that failed.
  exec,    // A Watch. The ELF program, the working directory, then each variable.
  start,   // The loader has done its part. Its `previous` is the exec.
  open,    // dlopen's flags. The name, the caller's path and, unless the name is absolute, the working directory.
  loaded,  // The last open has succeeded.
  failed,  // It has not: dlerror's message.
  error,   // Any other message that the program had from dlerror.
  close,   // The library's path.
  exit,
};

// Whether a program gets the recorder, and if not, why.
enum class Watch : std::int32_t {
  watched,
  unavailable,
  unreadable,
  is_static,
  other_loader,
  other_machine,
  privileged,
  other_user,
  other_root,
  sanitized,
  debugged,
};

// Its texts follow it, each ending in a NUL. An event is named by its offset in the block.
struct Event {
  std::uint32_t size = 0;  // With the texts; a multiple of 4.
  EventKind kind = EventKind::none;
  std::int32_t pid = 0;
  std::uint32_t previous = 0;  // The same process's last event. After a fork, that is the parent's.
  std::int32_t number = 0;
};

}  // namespace symdoctor::process
