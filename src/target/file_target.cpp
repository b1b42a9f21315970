// Who opens a library: the host that was given, a Python, or a bare C program.

#include "entry_point.h"
#include "late_opens.h"
#include "program.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::target {
namespace {

bool has_imports(const Target& asked) {
  return first_where(asked.before, [](const Step& step) { return step.kind == Step::Kind::import; }) != nullptr;
}

Python interpreter_at(const System& system, const std::optional<std::string>& path, std::string chosen_by) {
  return path ? system.python_at(*path, std::move(chosen_by)).value_or(nullptr) : nullptr;
}

Result<LaunchPlan> opened_plainly(const System& system, const Target& asked, Python python, const std::string& path) {
  LaunchBuilder builder(system, asked, std::move(python), path);
  if (const Result<void> added = builder.start_host(); !added) {
    return pass_on(added);
  }
  if (const std::optional<Part> part = asked.host ? std::nullopt : as_part(system, path)) {
    builder.assume(fmt::format("{} is opened by {}", base_name(path), base_name(part->opener)));
    builder.opens().emplace_back().name = part->opener;
    builder.opens().push_back(part->open);
  } else {
    builder.opens().emplace_back().name = path;
  }
  return std::move(builder).finish();
}

Result<LaunchPlan> opened_by_python(const System& system, const Target& asked, Python python, const std::string& path) {
  LaunchBuilder builder(system, asked, std::move(python), path);
  if (const Result<void> added = builder.start_host(); !added) {
    return pass_on(added);
  }
  if (!python::is_foreign(builder.python(), path)) {
    add_importing_opens(builder);
    return std::move(builder).finish();
  }
  const std::string module = python::position_of(builder.python(), path).module;
  const std::optional<python::Module> twin = python::find_module(builder.python(), module);
  python::Plan plan;
  // Debian puts a build for each of its Pythons into one folder.
  const bool has_twin = twin && twin->kind == python::Module::Kind::extension && dir_name(twin->file) == dir_name(path);
  plan.missing_modules.push_back(
      {module.empty() ? std::string(base_name(path)) : module, {}, path, !has_twin, builder.opens().size()});
  builder.add(plan);
  return std::move(builder).finish();
}

// What the last open lacks, short of what only follows from another failure.
std::vector<std::string> missed(const LaunchPlan& target, MissKind kind) {
  const loader::LinkMap map = loader::resolve(target.launch);
  std::vector<std::string> names;
  for (const loader::Fault& fault : map.loads.back().faults) {
    if (fault.miss.kind == kind && !fault.is_fallout && map.loads.size() > 1) {
      names.push_back(kind == MissKind::symbol ? fault.miss.symbol : fault.miss.library);
    }
  }
  return names;
}

std::string program_of(const System& system, const rules::HostRule& host) {
  for (const std::string& program : host.programs) {
    if (contains(program, "/")) {
      if (const std::vector<std::string> paths = system.files().find("/", program); !paths.empty()) {
        return paths.back();
      }
    } else if (const std::optional<std::string> path = python::find_program(system.launch, program)) {
      return *path;
    }
  }
  return std::string(base_name(host.programs[0]));
}

// The host that would supply the most of what the library lacks.
std::optional<AbsentHost> absent_host(const System& system, const LaunchPlan& target) {
  std::vector<std::string> names = missed(target, MissKind::symbol);
  append(names, missed(target, MissKind::library));
  const rules::HostRule* best = nullptr;
  std::ptrdiff_t most = 0;
  for (const rules::HostRule& host : system.rules.loading().hosts) {
    const std::ptrdiff_t count = std::count_if(names.begin(), names.end(), [&](const std::string& name) {
      return any_glob_matches(is_library_name(name) ? host.libraries : host.symbols, name);
    });
    const bool is_there = python::is_interpreter_name(host.programs[0]) && !target.launch.executable.empty();
    if (count > most && !is_there) {
      best = &host;
      most = count;
    }
  }
  return best ? std::optional(AbsentHost{best->name, program_of(system, *best), best->libraries}) : std::nullopt;
}

// A library that was built against a package, such as a custom operator, and that has no path to it.
bool waits_for_an_import(const System& system, const LaunchPlan& target, const python::Interpreter& python) {
  for (const rules::FirstRule& rule : system.rules.loading().firsts) {
    if (needs_any(system.disk(), target.path, rule.libraries) && python::find_module(python, rule.module)) {
      const std::vector<std::string> libraries = missed(target, MissKind::library);
      return first_where(libraries, [&](const std::string& name) { return any_glob_matches(rule.libraries, name); });
    }
  }
  return false;
}

// An extension outside any environment may have been built for another Python than the active one.
Python python_for_stray(const System& system, Python active, const std::string& path) {
  const bool is_within_reach =
      active && first_where(active->search_path, [&](const std::string& folder) { return is_under(path, folder); });
  if (is_within_reach || (active && !python::is_foreign(*active, path))) {
    return active;
  }
  const std::string program = "python" + python::version_of_tag(python::tag_of(path));
  return interpreter_at(system, python::find_program(system.launch, program), "the extension's file name");
}

// Its starter puts the bundle's folder on the path, and opens the interpreter in it.
std::optional<Target> in_bundle(const System& system, Target asked, const std::string& path) {
  for (const auto& [marker, libraries] : rules::rows_of(system.rules, "bundles")) {
    for (std::string folder(dir_name(path)); folder.size() > 1; folder = dir_name(folder)) {
      if (system.files().is_file(join_path(folder, marker))) {
        asked.inherited["LD_LIBRARY_PATH"] = folder;
        for (const std::string& library : system.files().find(folder, libraries)) {
          asked.before.push_back({Step::Kind::open_global, library});
        }
        return asked;
      }
    }
  }
  return std::nullopt;
}

Result<LaunchPlan> library_outside(const System& system, const Target& asked, const std::string& path) {
  if (const std::optional<Target> bundled = in_bundle(system, asked, path)) {
    return opened_plainly(system, *bundled, nullptr, path);
  }
  const bool is_module = is_extension(system.disk(), path);
  const auto active = [&] { return system.chosen_python(asked.python).value_or(nullptr); };
  if (is_module || has_imports(asked)) {
    if (Python python = is_module ? python_for_stray(system, active(), path) : active()) {
      return opened_by_python(system, asked, std::move(python), path);
    }
  }
  Result<LaunchPlan> target = opened_plainly(system, asked, nullptr, path);
  if (!target) {
    return target;
  }
  if (const std::string version = python::version_of_tag(python::tag_of(path));
      !version.empty() && system.disk().elf_file(path) != nullptr) {
    target->absent_host = AbsentHost{"Python " + version, "python" + version};
    return target;
  }
  const bool is_built_on_a_package = first_where(system.rules.loading().firsts, [&](const rules::FirstRule& rule) {
    return needs_any(system.disk(), path, rule.libraries);
  });
  if (Python python = is_built_on_a_package ? active() : nullptr;
      python && waits_for_an_import(system, *target, *python)) {
    return opened_by_python(system, asked, std::move(python), path);
  }
  target->absent_host = absent_host(system, *target);
  return target;
}

}  // namespace

Result<Python> python_of(const System& system, const Target& asked, const std::string& path) {
  if (!asked.python.empty()) {
    return system.chosen_python(asked.python);
  }
  // A link to a file may lie in an environment while the file does not, and the other way round.
  for (const std::string& spelling : {path, system.disk().real_path(path)}) {
    if (Python python = interpreter_at(system, python::interpreter_around(system.files(), spelling),
                                       "the environment that the target lies in")) {
      return python;
    }
  }
  return nullptr;
}

Result<LaunchPlan> file_target(const System& system, const Target& options, Python python, const std::string& path) {
  const Target asked = aimed_at(options, Target::Kind::file, path, python);
  // No process opens a program. Its own is started as it was, and another only shares its variables.
  if (asked.process && is_program(system.disk(), path)) {
    Target started = asked;
    if (system.disk().real_path(path) != system.disk().real_path(asked.process->program)) {
      std::erase_if(started.before, [](const Step& step) { return step.kind == Step::Kind::mapped; });
    }
    return program_target(system, started, std::move(python), path);
  }
  if (asked.host) {
    if (!python && has_imports(asked)) {
      python = interpreter_at(system, asked.host, "--host");
      python = python ? python : system.chosen_python(asked.python).value_or(nullptr);
    }
    return opened_plainly(system, asked, std::move(python), path);
  }
  if (python && path.ends_with(".py")) {
    const python::Position position = python::position_of(*python, path);
    const std::optional<python::Module> module = python::find_module(*python, position.module, working_folder(system));
    if (module && module->file == path && !position.package.empty()) {
      return module_target(system, asked, std::move(python), position.module);
    }
  }
  if (is_program(system.disk(), path) || is_script(system.files(), path)) {
    const bool wants_python = !python && (has_imports(asked) || path.ends_with(".py"));
    return program_target(system, asked, wants_python ? system.chosen_python(asked.python).value_or(nullptr) : python,
                          path);
  }
  if (!python) {
    return library_outside(system, asked, path);
  }
  Result<LaunchPlan> target = opened_by_python(system, asked, python, path);
  // A conda environment holds the plug-ins of other programs too.
  if (target && !is_extension(system.disk(), path) && !target->launch.opens.empty() &&
      target->launch.opens.back().name == path && target->launch.opens.back().import.empty() &&
      target->launch.opens.back().caller.empty()) {
    target->absent_host = absent_host(system, *target);
  }
  return target;
}

}  // namespace symdoctor::target
