#include "symdoctor/target/process.h"

#include <algorithm>
#include <set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::target {
namespace {

using process::MappedFile;

// A library as the process has it.
struct Resident {
  std::string path;
  const elf::File* file = nullptr;
};

// NFS cannot delete a file that is in use, and renames it instead.
bool is_gone(const MappedFile& mapped) {
  return mapped.is_deleted || base_name(mapped.path).starts_with(".nfs");
}

// Each library after those that it needs. Then no search is made, and each name means the file that the process really
// has.
void add_after_its_needs(const std::vector<Resident>& all, const Resident& one, std::set<const Resident*>& done,
                         std::vector<Step>& steps) {
  if (!done.insert(&one).second) {
    return;
  }
  for (const elf::Need& need : one.file->links.needs) {
    const auto answers = [&](const Resident& other) {
      return other.file->soname == need.name || base_name(other.path) == need.name;
    };
    if (const Resident* needed = first_where(all, answers)) {
      add_after_its_needs(all, *needed, done, steps);
    }
  }
  steps.push_back({Step::Kind::mapped, one.path});
}

// Programs such as the JVM unpack a library into a temporary file, and delete it once it is loaded.
bool was_unpacked(const Request& request, const std::string& path) {
  const bool is_temporary = path.starts_with("/memfd:") || is_under(path, "/dev") || dir_name(path) == "/tmp" ||
                            dir_name(path) == value_of(request.launch.environment, "TMPDIR");
  return is_temporary && !request.files().is_file(path);
}

Finding needs_a_restart(const Request& request, int pid, const std::vector<std::string>& paths) {
  Finding finding{
      .rule = general_rule(Cause::replaced_on_disk),
      .cause = Cause::replaced_on_disk,
      .severity = Severity::warning,
      .title = fmt::format(
          "process {} needs a restart: `{}`{} replaced or removed after it was loaded", pid, base_name(paths.front()),
          paths.size() == 1 ? " was" : fmt::format(" and {} were", count_of(paths.size() - 1, "other file"))),
      .explanation =
          "The process keeps the old code, and whatever it loads from now on has to bind to that. The old files cannot "
          "be read any more, so the rest of this report is about the files that are on the disk now.",
      .culprit = {paths.front(), request.records.owner(paths.front())},
      .fixes = {{.id = "restart", .summary = "restart the process; in a notebook, restart the kernel"}}};
  constexpr std::size_t k_most_listed = 10;
  for (std::size_t index = 0; index < std::min(paths.size(), k_most_listed); ++index) {
    finding.evidence.push_back({request.files().is_file(paths[index]) ? "replaced" : "removed", paths[index], ""});
  }
  return finding;
}

// With its arguments and variables gone, the extensions that a Python has loaded still show its environment.
std::string python_by_its_libraries(const Request& request, const process::Snapshot& snapshot,
                                    const std::vector<Resident>& residents) {
  for (const Resident& resident : residents) {
    const std::optional<std::string> python = contains(resident.path, "-packages/")
                                                  ? python::interpreter_around(request.files(), resident.path)
                                                  : std::nullopt;
    if (python && request.disk().real_path(*python) == snapshot.executable) {
      return *python;
    }
  }
  return snapshot.name;
}

Finding lost_environment(int pid) {
  Finding finding = general_finding(
      Cause::unexplained, Severity::warning,
      fmt::format("process {} has overwritten its environment, so its parent's was used in its place", pid),
      "setproctitle does that, in Ray, vLLM, gunicorn and Celery. If the process had a search path of its own, a "
      "library "
      "that is reported as not found may be found there.");
  finding.rule = "general/environment-lost";
  finding.fixes = {advice("give-variables", "pass its variables with --env, or start it with SPT_NOENV=1")};
  return finding;
}

}  // namespace

std::string executable_as_started(const loader::Launch& launch, const process::Snapshot& snapshot) {
  const std::string_view venv = value_of(launch.environment, "VIRTUAL_ENV");
  const std::string named = contains(snapshot.name, "/") ? python::absolute_path(launch, snapshot.name)
                                                         : python::find_program(launch, snapshot.name).value_or("");
  for (const std::string& guess : {named, venv.empty() ? "" : join_path(venv, "bin/python")}) {
    if (!guess.empty() && launch.disk->real_path(guess) == snapshot.executable) {
      return guess;
    }
  }
  return snapshot.executable;
}

Result<process::Snapshot> enter_process(int pid, loader::Launch& launch) {
  Result<process::Snapshot> snapshot = process::inspect(pid);
  if (!snapshot) {
    return failure("--pid {}: {}", pid, snapshot.error().message);
  }
  if (!snapshot->root.empty()) {
    launch.disk =
        std::make_shared<loader::Disk>(files::rooted_file_system(launch.disk->shared_files(), snapshot->root));
  }
  launch.environment = snapshot->environment;
  launch.cwd = snapshot->cwd;
  snapshot->name = executable_as_started(launch, *snapshot);
  return snapshot;
}

Result<void> add_what_is_loaded(int pid, const process::Snapshot& snapshot, Request& request) {
  const Result<std::vector<MappedFile>> mapped = process::mapped_code(pid);
  if (!mapped) {
    return failure("--pid {}: {}", pid, mapped.error().message);
  }
  std::vector<Resident> residents;
  std::vector<std::string> gone;
  for (const MappedFile& one : *mapped) {
    if (is_gone(one) && !was_unpacked(request, one.path)) {
      add_once(gone, one.path);
    }
    const elf::File* file = one.path == snapshot.executable ? nullptr : request.disk().elf_file(one.path);
    if (file != nullptr) {
      residents.push_back({one.path, file});
    }
  }
  std::vector<Step> steps;
  std::set<const Resident*> done;
  for (const Resident& resident : residents) {
    add_after_its_needs(residents, resident, done, steps);
  }
  request.before.insert(request.before.begin(), steps.begin(), steps.end());

  const bool is_python = python::is_interpreter_name(base_name(snapshot.executable));
  if (is_python && request.python.empty()) {
    request.python =
        snapshot.is_environment_lost ? python_by_its_libraries(request, snapshot, residents) : snapshot.name;
  } else if (!is_python && !request.host) {
    request.host = snapshot.name;
  }
  request.root = snapshot.root;
  request.running_program = snapshot.name;
  if (snapshot.is_environment_lost) {
    request.findings.push_back(lost_environment(pid));
  }
  request.assumptions.push_back(
      fmt::format("inside process {} ({}), with its {} open; those opened late are taken to be local", pid,
                  snapshot.name, count_of(residents.size(), "library", "libraries")));
  if (!gone.empty()) {
    request.findings.push_back(needs_a_restart(request, pid, gone));
  }
  return {};
}

}  // namespace symdoctor::target
