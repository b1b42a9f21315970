// Writing the trace. This runs inside the user's programs, also between vfork and exec: it takes no lock, allocates
// nothing and uses no descriptor.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "symdoctor/process/trace_format.h"

namespace symdoctor::recorder {

using process::Event;
using process::EventKind;
using process::TraceHeader;

inline Event& event_at(TraceHeader& trace, std::uint32_t offset) {
  return *reinterpret_cast<Event*>(reinterpret_cast<char*>(&trace) + offset);
}

inline char* put(char* to, std::string_view text) {
  for (const char c : text) {
    *to++ = c;
  }
  *to = '\0';
  return to;
}

// A place is taken by writing its size, so a process that is killed half way leaves an event that can be stepped over.
inline std::uint32_t reserve(TraceHeader& trace, std::size_t size) {
  std::size_t at = __atomic_load_n(&trace.used, __ATOMIC_SEQ_CST);
  while (at + size <= trace.capacity) {
    std::uint32_t taken = 0;
    if (__atomic_compare_exchange_n(&event_at(trace, at).size, &taken, size, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
      __atomic_store_n(&trace.used, at + size, __ATOMIC_SEQ_CST);
      return at;
    }
    at += taken;
  }
  trace.is_cut = 1;
  return 0;
}

// Returns the event's offset, or 0 when the trace is full. `more` ends with a null pointer, as an environment does.
inline std::uint32_t append(TraceHeader& trace, Event event, std::initializer_list<const char*> texts,
                            const char* const* more = nullptr) {
  const auto for_each_text = [&](auto use) {
    for (const char* text : texts) {
      use(text);
    }
    for (const char* const* text = more; text != nullptr && *text != nullptr; ++text) {
      use(*text);
    }
  };
  std::size_t size = sizeof(Event);
  for_each_text([&size](std::string_view text) { size += text.size() + 1; });
  const std::uint32_t offset = trace.is_cut != 0 ? 0 : reserve(trace, (size + 3) / 4 * 4);
  if (offset == 0) {
    return 0;
  }
  Event& place = event_at(trace, offset);
  char* next = reinterpret_cast<char*>(&place + 1);
  const char* const end = reinterpret_cast<char*>(&place) + size;
  for_each_text([&](std::string_view text) {
    if (text.size() < static_cast<std::size_t>(end - next)) {  // Another thread may have changed it since.
      next = put(next, text) + 1;
    }
  });
  place.pid = static_cast<std::int32_t>(syscall(SYS_getpid));
  place.previous = event.previous;
  place.number = event.number;
  __atomic_store(&place.kind, &event.kind, __ATOMIC_SEQ_CST);
  return offset;
}

}  // namespace symdoctor::recorder
