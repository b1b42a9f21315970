#include "run/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/intake/process.h"
#include "symdoctor/python/modules.h"

namespace symdoctor::survey {
namespace {

using intake::TracedFile;
using intake::TracedLoad;
using intake::TracedProcess;
using loader::Launch;
using loader::Stake;

// A process that was gone before it could be looked at may have had other variables than the command.
void take_variables_from(const TracedProcess& trace, Launch& launch) {
  std::vector<std::string> own;
  for (const std::string_view entry : split(value_of(launch.environment, "LD_LIBRARY_PATH"), ":;")) {
    add_once(own, entry.substr(0, std::max<std::size_t>(entry.find_last_not_of('/') + 1, 1)));
  }
  if (trace.library_path && *trace.library_path != own) {
    launch.environment =
        changed(std::move(launch.environment),
                {{"LD_LIBRARY_PATH",
                  trace.library_path->empty() ? std::nullopt : std::optional(join(*trace.library_path, ":"))}});
  }
  // Preloads look like needs of the program that its file does not have.
  const elf::File* program = launch.disk->elf_file(launch.executable);
  std::vector<std::string> preloads;
  for (const TracedFile& file : trace.loads.front().files) {
    if (program != nullptr && file.requester == trace.name && file.is_mapped &&
        !first_where(program->links.needs,
                     [&](const elf::Need& need) { return need.name == file.name || contains(need.name, "$"); })) {
      preloads.push_back(file.name);
    }
  }
  if (!preloads.empty() && !launch.environment.contains("LD_PRELOAD")) {
    launch.environment["LD_PRELOAD"] = join(preloads, ":");
  }
}

void name_the_import(const python::Interpreter& python, loader::Open& open) {
  const python::Position position =
      open.name.starts_with('/') ? python::position_of(python, open.name) : python::Position();
  const bool is_imported = !contains(base_name(open.caller), "ctypes") &&
                           (open.caller.empty() || base_name(open.caller).starts_with("libpython"));
  open.module = is_imported ? position.module : "";
  const std::string& name = position.package.empty() ? open.module : position.package;
  if (!name.empty()) {
    open.reason = "import " + name.substr(0, name.find('.'));
  }
}

}  // namespace

Launch start_of(const intake::Request& request, const Suspect& suspect) {
  Launch launch = request.launch;
  const TracedProcess& trace = suspect.trace;
  if (suspect.snapshot && !trace.is_run_by_hand) {
    launch.environment = suspect.snapshot->environment;
    launch.cwd = suspect.snapshot->cwd;
    launch.executable = intake::executable_as_started(launch, *suspect.snapshot);
  } else {
    const std::string path = contains(trace.name, "/") ? python::absolute_path(launch, trace.name)
                                                       : python::find_program(launch, trace.name).value_or("");
    launch.executable = !path.empty() && launch.disk->elf_file(path) != nullptr ? path : "";
  }
  take_variables_from(trace, launch);
  return launch;
}

intake::Target target_of(Launch start, const TracedProcess& trace, const std::vector<Failure>& failures) {
  intake::Target target{.path = start.executable, .launch = std::move(start)};
  if (python::is_interpreter_name(base_name(target.path))) {
    if (Result<python::Interpreter> python = python::read_interpreter(target.launch, target.path)) {
      python->chosen_by = "the traced process";
      target.python = std::make_shared<const python::Interpreter>(std::move(*python));
    }
  }
  for (std::size_t index = 1; index < trace.loads.size(); ++index) {
    const TracedLoad& load = trace.loads[index];
    const TracedFile& file = load.files.front();
    const Failure* failure = first_where(failures, [&](const Failure& one) { return one.load == index; });
    if (failure == nullptr && !load.has_loaded) {
      continue;
    }
    loader::Open open{.name = file.name,
                      .caller = file.requester == trace.name ? "" : file.requester,
                      .is_global = load.is_global,
                      .is_lazy = load.is_lazy,
                      .stake = failure != nullptr ? failure->stake : Stake::probe,
                      .is_aside = load.is_closed};
    if (target.python) {
      name_the_import(*target.python, open);
    }
    if (failure != nullptr && (target.path == target.launch.executable || failure->stake == Stake::fatal)) {
      target.path = load.files.front().is_mapped ? python::absolute_path(target.launch, file.path) : file.name;
      target.module = open.reason.empty() ? "" : open.reason.substr(open.reason.find(' ') + 1);
    }
    target.launch.opens.push_back(std::move(open));
  }
  return target;
}

bool is_same_miss(const Miss& traced, const Miss& modelled) {
  if (traced.kind == MissKind::symbol || traced.kind == MissKind::version) {
    return modelled.kind == traced.kind && modelled.symbol == traced.symbol && modelled.version == traced.version;
  }
  // The trace does not tell why a file was not taken, nor always which one it was.
  const bool is_about_a_file = modelled.kind != MissKind::symbol && modelled.kind != MissKind::version;
  return is_about_a_file && (base_name(modelled.library) == base_name(traced.library) ||
                             (traced.kind == MissKind::other && modelled.kind != MissKind::library));
}

std::string disagreement(const loader::LinkMap& map, const TracedProcess& trace, const Failure& failure) {
  const std::string& name =
      failure.load == 0 ? map.loads.front().open.name : trace.loads[failure.load].files.front().name;
  const loader::Load* load =
      failure.load == 0 ? &map.loads.front() : first_where(map.loads, [&](const loader::Load& one) {
        return one.open.name == name && one.open.stake != Stake::probe && &one != map.loads.data();
      });
  if (load == nullptr) {
    return "by the model the program does not get this far";
  }
  const Launch& launch = *map.launch;
  for (const TracedLoad& traced : trace.loads) {
    for (const TracedFile& file : traced.files) {
      const auto is_it = [&](loader::ObjectId id) { return is_in(map.objects[id].names, file.name); };
      const bool counts = file.is_mapped && !contains(file.name, "/") &&
                          (&traced == &trace.loads[failure.load] ||
                           (traced.has_loaded && !traced.is_closed && &traced < &trace.loads[failure.load]));
      const loader::ObjectId* id = counts ? first_where(load->scope, is_it) : nullptr;
      if (id != nullptr && loader::real_path(map, *id) != launch.disk->real_path(join_path(launch.cwd, file.path))) {
        return fmt::format("the loader took {}, and the model takes {}", file.path, loader::real_path(map, *id));
      }
    }
  }
  if (first_where(load->faults, [&](const loader::Fault& fault) { return is_same_miss(failure.miss, fault.miss); })) {
    return {};
  }
  return load->faults.empty() ? "by the model it loads" : "the model expects another error, " + load->error;
}

}  // namespace symdoctor::survey
