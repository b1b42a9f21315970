#include "trace.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <set>

#include "append.h"
#include "symdoctor/base/bytes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/result.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::process {
namespace {

// Only the pages that are written take memory.
constexpr std::uint32_t k_trace_size = 32 << 20;
constexpr std::string_view k_recorder_name = "/recorder.so";

// System V memory is reached without a descriptor or a path, cannot run out of disk, and goes away with its last user.
TraceHeader* share_memory() {
  const int id = shmget(IPC_PRIVATE, k_trace_size, IPC_CREAT | SHM_NORESERVE | 0600);
  void* address = id < 0 ? MAP_FAILED : shmat(id, nullptr, 0);
  const int error = errno;
  shmctl(id, IPC_RMID, nullptr);
  errno = error;
  if (address == MAP_FAILED) {
    return nullptr;
  }
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return new (address) TraceHeader{.token = static_cast<std::uint64_t>(now),
                                   .id = id,
                                   .user = getuid(),
                                   .capacity = k_trace_size,
                                   .used = sizeof(TraceHeader)};
}

void remove_recorder(const std::string& folder) {
  unlink((folder + std::string(k_recorder_name)).c_str());
  rmdir(folder.c_str());
}

// Returns the new folder.
Result<std::string> write_recorder(std::string_view parent) {
  std::string folder = fmt::format("{}/symdoctor-XXXXXX", parent);
  // The path goes into LD_PRELOAD, and into a shell's line.
  const auto is_plain = [](char c) { return is_word(c) || contains("/.-", {&c, 1}); };
  if (!parent.starts_with('/') || parent.size() > 200 || !all_of(parent, is_plain)) {
    return failure("{} is no plain path", parent);
  }
  if (mkdtemp(folder.data()) == nullptr) {
    return failure("cannot write in {}: {}", parent, std::strerror(errno));
  }
  const Bytes bytes = recorder_bytes();
  const Descriptor file(open((folder + std::string(k_recorder_name)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0500));
  errno = ENOSPC;  // A short write sets none.
  const bool is_written = file && write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes);
  void* code = is_written ? mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.number(), 0) : MAP_FAILED;
  if (code == MAP_FAILED) {
    const auto error = failure("cannot {} in {}: {}", is_written ? "run code" : "write", parent, std::strerror(errno));
    remove_recorder(folder);
    return error;
  }
  munmap(code, 1);
  return folder;
}

std::uint32_t end_of_events(TraceHeader& trace) {
  std::uint64_t end = sizeof(TraceHeader);
  while (end + sizeof(Event) <= k_trace_size && recorder::event_at(trace, end).size >= sizeof(Event)) {
    end += recorder::event_at(trace, end).size / 4 * std::uint64_t{4};
  }
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(end, k_trace_size));
}

// One that failed to start looks the same.
bool is_starting_a_program(Bytes trace) {
  std::set<std::uint64_t> execs;
  std::uint64_t at = sizeof(TraceHeader);
  while (const std::optional<Event> event = read_at<Event>(trace, at)) {
    if (event->kind == EventKind::exec && event->number == static_cast<int>(Watch::watched)) {
      execs.insert(at);
    } else if (event->kind == EventKind::start) {
      execs.erase(event->previous);
    }
    at += std::max<std::uint64_t>(event->size, sizeof(Event));
  }
  return !execs.empty();
}

}  // namespace

Trace::Trace(const Environment& environment) : m_header(share_memory()) {
  if (m_header == nullptr) {
    m_obstacle = fmt::format("there is no shared memory: {}", std::strerror(errno));
    return;
  }
  const Result<std::string> folder = write_recorder(value_of(environment, "TMPDIR")).or_else([](const Error& /*why*/) {
    return write_recorder("/tmp");
  });
  if (folder) {
    m_folder = *folder;
    recorder::put(recorder::put(m_header->recorder.data(), m_folder), k_recorder_name);
  } else {
    m_obstacle = folder.error().message + "; TMPDIR names another place";
  }
}

Trace::~Trace() {
  shmdt(m_header);
}

std::string Trace::close(bool may_have_survivors) {
  if (m_header == nullptr) {
    return {};
  }
  __atomic_store_n(&m_header->is_closed, 1, __ATOMIC_SEQ_CST);
  const auto bytes = [this] { return Bytes(reinterpret_cast<const char*>(m_header), end_of_events(*m_header)); };
  constexpr int k_most_waits = 200;
  for (int wait = 0; may_have_survivors && wait < k_most_waits && is_starting_a_program(bytes()); ++wait) {
    usleep(10'000);
  }
  if (!m_folder.empty()) {
    remove_recorder(m_folder);
  }
  return std::string(bytes());
}

}  // namespace symdoctor::process
