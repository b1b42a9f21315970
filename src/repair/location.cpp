#include "location.h"

#include <unistd.h>

#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"

namespace symdoctor::repair {
namespace {

bool is_conda(const files::FileSystem& files, const std::string& folder) {
  return files.is_folder(join_path(folder, "conda-meta"));
}

bool has_journal(const files::FileSystem& files, const std::string& prefix) {
  return files.is_folder(join_path(journal::home_in(prefix), "journal"));
}

JournalLocation location_outside(const System& system) {
  const std::string home = journal::user_home(system.launch.environment);
  return {.home =
              home.empty() ? "" : join_path(system.files().real_path_so_far(std::string(dir_name(home))), "symdoctor")};
}

JournalLocation location_at(const System& system, const std::string& folder) {
  const std::string prefix = folder.empty() ? "" : system.files().real_path_or_same(folder);
  if (prefix.empty() || prefix == "/" || prefix == "/usr") {
    return location_outside(system);
  }
  return {.prefix = prefix, .home = journal::home_in(prefix), .is_conda = is_conda(system.files(), prefix)};
}

// It need not hold a Python that works, or any: an undo must be possible in whatever state the environment is.
std::string named_prefix(const System& system, const std::string& option) {
  const std::string given = join_path(system.launch.cwd, option);
  for (const std::string& folder : {given, std::string(dir_name(dir_name(given)))}) {
    const bool may_be = folder == given || base_name(dir_name(given)) == "bin";
    if (may_be && (python::is_environment(system.files(), folder) || has_journal(system.files(), folder))) {
      return folder;
    }
  }
  const Python python = or_throw(system.chosen_python(option));
  return python ? python->prefix : "";
}

std::string activated_prefix(const System& system) {
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    std::string prefix(value_of(system.launch.environment, variable));
    if (prefix.starts_with('/') && python::is_environment(system.files(), prefix)) {
      return prefix;
    }
  }
  return "";
}

std::string prefix_for(const System& system, const target::LaunchPlan& target) {
  const files::FileSystem& files = system.files();
  if (!target.target.python.empty()) {
    return named_prefix(system, target.target.python);
  }
  const std::string path = files.real_path_or_same(target.path);
  if (target.python) {
    // The first Python on PATH is not the place to record a repair of some unrelated library.
    std::string prefix = files.real_path_or_same(target.python->prefix);
    if (python::is_environment(files, prefix) || !target.module.empty() || is_under(path, prefix)) {
      return prefix;
    }
  }
  const std::string around = environment_around(files, path);
  return around.empty() ? activated_prefix(system) : around;
}

// A shared environment may be read-only while the broken file is the user's own.
bool is_closed(const JournalLocation& location) {
  return !location.prefix.empty() && access(location.prefix.c_str(), W_OK) != 0 &&
         access(location.home.c_str(), F_OK) != 0;
}

}  // namespace

std::string environment_around(const files::FileSystem& files, const std::string& path) {
  for (std::string folder(dir_name(path)); folder.size() > 1; folder = dir_name(folder)) {
    if (python::is_environment(files, folder)) {
      return folder;
    }
  }
  return "";
}

JournalLocation location_for(const System& system, const target::LaunchPlan& target) {
  JournalLocation location = location_at(system, prefix_for(system, target));
  if (const JournalLocation outside = location_outside(system);
      system.root.empty() && is_closed(location) && !outside.home.empty()) {
    location.home = outside.home;
  }
  return location;
}

std::vector<JournalLocation> locations_to_review(const System& system, const std::string& option) {
  std::vector<JournalLocation> locations;
  const auto add = [&](const JournalLocation& location) {
    const auto is_same = [&](const JournalLocation& other) { return other.home == location.home; };
    if (!location.home.empty() && !any_of(locations, is_same)) {
      locations.push_back(location);
    }
  };
  if (option.empty()) {
    const std::string activated = activated_prefix(system);
    const auto python = system.chosen_python(option).value_or(nullptr);
    // The active environment, as a diagnosis chooses it. conda's base is not that, but a program's repair goes there.
    if (python && (activated.empty() || python->prefix != python->base_prefix)) {
      add(location_at(system, python->prefix));
    }
    add(location_at(system, activated));
    add(location_outside(system));
    return locations;
  }
  add(location_at(system, named_prefix(system, option)));
  if (!locations.empty() && is_closed(locations.front())) {
    add(location_outside(system));
  }
  return locations;
}

RecordedRepair summarize(const JournalLocation& location, const journal::Entry& entry, RepairState state) {
  std::vector<std::string> undo{"symdoctor", "fix", "--undo", "--id", std::to_string(entry.id)};
  if (!location.prefix.empty()) {
    undo.insert(undo.end(), {"--python", location.prefix});
  }
  RecordedRepair recorded{
      .id = entry.id,
      .journal = location.home,
      .time = entry.time,
      .target = entry.target,
      .fix = entry.fix,
      .summary = entry.damage.empty()
                     ? entry.summary
                     : fmt::format("{} cannot be read: {}", journal::entry_path(location.home, entry.id), entry.damage),
      .state = state,
      .undo_command = shell_command(undo),
      .packages = entry.install ? entry.install->moves : std::vector<PackageMove>(),
      .saved_bytes = saved_bytes(location.home, entry)};
  for (const journal::FileEdit& change : entry.changes) {
    recorded.files.push_back(
        {.action = change.before ? "replace" : std::string(name_of(change.kind)), .path = change.path});
  }
  return recorded;
}

}  // namespace symdoctor::repair
