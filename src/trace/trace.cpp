#include "symdoctor/trace/trace.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::trace {
namespace {

using process::Event;
using process::EventKind;
using process::Watch;

// A process as far as it has been read. A fork has only its own opens, until it is known to need its parent's.
struct Follower {
  TracedProcess process;
  int pid = 0;
  std::size_t parent = 0;
  std::size_t opens_of_parent = 0;
  std::map<std::string, std::vector<std::size_t>, std::less<>> open_by_base_name;
};

// Where an event stands in its process.
struct Moment {
  std::size_t follower = 0;
  std::size_t opens = 0;
};

TracedProcess process_of(const Event& exec, const std::vector<std::string_view>& texts) {
  return {.program = join_path(texts[1], texts[0].substr(texts[0].starts_with("./") ? 2 : 0)),
          .cwd = std::string(texts[1]),
          .environment = environment_from({texts.rbegin(), texts.rend() - 2}),  // The loader takes the last.
          .watch = std::clamp(static_cast<Watch>(exec.number), Watch::watched, Watch::debugged)};
}

void follow(Follower& follower, const Event& event, const std::vector<std::string_view>& texts) {
  TracedProcess& process = follower.process;
  if (event.kind == EventKind::open) {
    const bool is_relative = contains(texts[0], "/") && !texts[0].starts_with('$') && !texts[2].empty();
    follower.open_by_base_name[std::string(base_name(texts[0]))].push_back(process.opens.size());
    process.opens.push_back({.name = is_relative ? join_path(texts[2], texts[0]) : std::string(texts[0]),
                             .caller = std::string(texts[1]),
                             .is_global = (event.number & RTLD_GLOBAL) != 0,
                             .is_lazy = (event.number & RTLD_LAZY) != 0});
    process.lookup_error.clear();
  } else if (event.kind == EventKind::failed && !process.opens.empty()) {
    process.opens.back().error = texts[0];
  } else if (event.kind == EventKind::error) {
    process.lookup_error = texts[0];
  } else if (const auto opens = follower.open_by_base_name.find(base_name(texts[0]));
             event.kind == EventKind::close && opens != follower.open_by_base_name.end() && !opens->second.empty()) {
    process.opens[opens->second.back()].is_closed = true;
    opens->second.pop_back();
  }
  process.has_exited = process.has_exited || event.kind == EventKind::exit;
}

TracedProcess with_inheritance(const std::vector<Follower>& followers, const Follower& fork) {
  std::vector<TracedOpen> opens(fork.process.opens.rbegin(), fork.process.opens.rend());
  const Follower* child = &fork;
  for (; child->process.is_forked; child = &followers[child->parent]) {
    for (std::size_t index = child->opens_of_parent; index > 0; --index) {
      opens.emplace_back(followers[child->parent].process.opens[index - 1]).is_inherited = true;
    }
  }
  return {.program = child->process.program,
          .cwd = child->process.cwd,
          .environment = child->process.environment,
          .is_forked = true,
          .has_started = true,
          .has_exited = fork.process.has_exited,
          .opens = {opens.rbegin(), opens.rend()}};
}

std::vector<TracedProcess> processes_of(const std::vector<Follower>& followers) {
  constexpr std::size_t k_most_forks = 256;  // Each gets a copy of its parent's opens, and workers fail alike.
  std::vector<TracedProcess> processes;
  std::size_t forks = 0;
  const auto has_failed = [](const TracedOpen& open) { return !open.error.empty(); };
  for (const Follower& follower : followers) {
    const std::vector<TracedOpen>& opens = follower.process.opens;
    if (!follower.process.is_forked) {
      processes.emplace_back(follower.process).is_the_command = follower.pid == followers.front().pid;
    } else if (any_of(opens, has_failed) && ++forks <= k_most_forks) {
      processes.push_back(with_inheritance(followers, follower));
    }
  }
  return processes;
}

}  // namespace

Trace read_trace(Bytes bytes) {
  bool is_cut = read_at<process::TraceHeader>(bytes, 0).value_or(process::TraceHeader()).is_cut != 0;
  std::vector<Follower> followers;
  std::unordered_map<std::uint64_t, Moment> moments;
  std::uint64_t next = sizeof(process::TraceHeader);
  while (const std::optional<Event> event = read_at<Event>(bytes, next)) {
    const std::uint64_t at = std::exchange(next, next + event->size);
    const std::optional<Bytes> whole = event->size >= sizeof(Event) ? slice(bytes, at, event->size) : std::nullopt;
    if (!whole) {
      is_cut = true;
      break;
    }
    std::vector<std::string_view> texts = split(whole->substr(sizeof(Event)), std::string_view("\0", 1));
    texts.resize(std::max<std::size_t>(texts.size(), 3));
    const auto previous = moments.find(event->previous);
    std::size_t index = followers.size();
    if (event->kind == EventKind::exec) {
      followers.push_back({process_of(*event, texts), event->pid});
    } else if (event->kind == EventKind::none || previous == moments.end()) {
      continue;
    } else if (const Moment before = previous->second; event->kind == EventKind::start) {
      index = before.follower;
      followers[index].pid = event->pid;  // posix_spawn() announces the exec from the parent.
      followers[index].process.has_started = true;
    } else {
      if (followers[before.follower].pid == event->pid) {
        index = before.follower;
      } else {
        followers.push_back({{.is_forked = true}, event->pid, before.follower, before.opens});
      }
      follow(followers[index], *event, texts);
    }
    moments[at] = {index, followers[index].process.opens.size()};
  }
  return {processes_of(followers), is_cut};
}

}  // namespace symdoctor::trace
