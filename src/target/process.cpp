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
bool was_unpacked(const System& system, const std::string& path) {
  const bool is_temporary = path.starts_with("/memfd:") || is_under(path, "/dev") || dir_name(path) == "/tmp" ||
                            dir_name(path) == value_of(system.launch.environment, "TMPDIR");
  return is_temporary && !system.files().is_file(path);
}

// With its arguments and variables gone, the extensions that a Python has loaded still show its environment.
std::string python_by_its_libraries(const System& system, const process::Snapshot& snapshot,
                                    const std::vector<Resident>& residents) {
  for (const Resident& resident : residents) {
    const std::optional<std::string> python = contains(resident.path, "-packages/")
                                                  ? python::interpreter_around(system.files(), resident.path)
                                                  : std::nullopt;
    if (python && system.disk().real_path(*python) == snapshot.executable) {
      return *python;
    }
  }
  return snapshot.name;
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

Result<void> add_what_is_loaded(int pid, const process::Snapshot& snapshot, const System& system, Target& asked) {
  const Result<std::vector<MappedFile>> mapped = process::mapped_code(pid);
  if (!mapped) {
    return failure("--pid {}: {}", pid, mapped.error().message);
  }
  std::vector<Resident> residents;
  std::vector<std::string> gone;
  for (const MappedFile& one : *mapped) {
    if (is_gone(one) && !was_unpacked(system, one.path)) {
      add_once(gone, one.path);
    }
    const elf::File* file = one.path == snapshot.executable ? nullptr : system.disk().elf_file(one.path);
    if (file != nullptr) {
      residents.push_back({one.path, file});
    }
  }
  std::vector<Step> steps;
  std::set<const Resident*> done;
  for (const Resident& resident : residents) {
    add_after_its_needs(residents, resident, done, steps);
  }
  asked.before.insert(asked.before.begin(), steps.begin(), steps.end());

  const bool is_python = python::is_interpreter_name(base_name(snapshot.executable));
  if (is_python && asked.python.empty()) {
    asked.python = snapshot.is_environment_lost ? python_by_its_libraries(system, snapshot, residents) : snapshot.name;
  } else if (!is_python && !asked.host) {
    asked.host = snapshot.name;
  }
  asked.process = {pid, snapshot.name, residents.size(), gone, snapshot.is_environment_lost};
  return {};
}

}  // namespace symdoctor::target
