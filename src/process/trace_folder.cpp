#include "trace_folder.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/text.h"

namespace symdoctor::process {
namespace {

constexpr std::size_t k_most_snapshots = 2000;

int pid_in(std::string_view name) {
  return static_cast<int>(to_number(name.substr(name.find('.') + 1)).value_or(0));
}

}  // namespace

Result<TraceFolder> TraceFolder::make(const Environment& environment) {
  const std::string_view chosen = value_of(environment, "TMPDIR");
  const std::string_view parent = chosen.starts_with('/') ? chosen : "/tmp";
  TraceFolder folder;
  folder.m_path = fmt::format("{}/symdoctor-XXXXXX", parent);
  if (mkdtemp(folder.m_path.data()) == nullptr) {
    return failure("cannot make a folder for the trace in {}: {}; TMPDIR names another place", parent,
                   std::strerror(errno));
  }
  folder.m_news = Descriptor(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  inotify_add_watch(folder.m_news.number(), folder.m_path.c_str(), IN_OPEN);
  return folder;
}

void TraceFolder::look_at_newcomers() {
  std::array<char, 4096> buffer;
  const ssize_t count = read(m_news.number(), buffer.data(), buffer.size());
  const Bytes events(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  for (std::size_t at = 0; at < events.size();) {
    const std::uint32_t length = read_at<std::uint32_t>(events, at + offsetof(inotify_event, len)).value_or(0);
    const int pid = length > 0 ? pid_in(c_string_at(events, at + sizeof(inotify_event)).value_or("")) : 0;
    at += sizeof(inotify_event) + length;
    if (pid != 0 && m_snapshots.size() < k_most_snapshots) {
      if (Result<Snapshot> snapshot = inspect(pid)) {
        m_snapshots[pid].push_back(std::move(*snapshot));
      }
    }
  }
}

std::vector<TraceFile> TraceFolder::files() const {
  std::vector<TraceFile> files;
  for (const std::string& name : names_in(m_path)) {
    TraceFile& file = files.emplace_back(TraceFile{.pid = pid_in(name), .path = m_path + "/" + name});
    if (const auto found = m_snapshots.find(file.pid); found != m_snapshots.end()) {
      file.snapshots = found->second;
    }
  }
  // Ids rise from ours, and wrap around.
  const auto age = [own = getpid()](const TraceFile& file) { return std::pair(file.pid < own, file.pid); };
  std::sort(files.begin(), files.end(), [&](const TraceFile& a, const TraceFile& b) { return age(a) < age(b); });
  return files;
}

void TraceFolder::empty() const {
  for (const std::string& name : names_in(m_path)) {
    unlink((m_path + "/" + name).c_str());
  }
}

void TraceFolder::remove() const {
  empty();
  rmdir(m_path.c_str());
}

void TraceFolder::remove_when_unused() const {
  setsid();
  std::ignore = chdir("/");
  // A process shows no environment while it is in exec, so one look is not enough.
  for (unsigned quiet = 0, round = 1; quiet < 2; ++round) {
    empty();
    usleep(std::min(round, 50U) * 100'000);
    quiet = is_in_any_environment("LD_DEBUG_OUTPUT", prefix()) ? 0 : quiet + 1;
  }
  remove();
  _exit(0);
}

}  // namespace symdoctor::process
