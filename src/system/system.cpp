#include "symdoctor/system/system.h"

#include <mutex>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor {

struct System::Interpreters {
  std::mutex mutex;
  std::vector<Python> known;
};

System::System(loader::Launch base, rules::RuleSet rule_set)
    : launch(std::move(base)),
      records(launch.disk->shared_files()),
      rules(std::move(rule_set)),
      m_interpreters(std::make_shared<Interpreters>()) {}

System System::with(const Change& change) const {
  System after = *this;
  if (change.staging) {
    std::map<std::string, files::Member> added;
    for (const auto& [path, source] : change.staging->added) {
      added[path].source = source;
    }
    after = with_files("", added, change.staging->hidden);
  }
  after.launch.environment = changed(launch.environment, change.variables);
  append(after.launch.patches, change.patches);
  after.m_is_changed = true;
  return after;
}

System System::with_files(std::string wheel, const std::map<std::string, files::Member>& added,
                          const std::vector<std::string>& hidden) const {
  loader::Launch overlaid = launch;
  overlaid.disk = std::make_shared<loader::Disk>(files::overlay_file_system(disk().shared_files(), added, hidden));
  System after(std::move(overlaid), rules);
  after.root = root;
  after.has_given_driver = has_given_driver;
  after.own_prefix = own_prefix;
  after.supposed = supposed;
  after.command = command;
  after.destination = destination;
  if (!wheel.empty()) {
    StagedFiles layer{.origin = std::move(wheel)};
    for (const auto& [path, member] : added) {
      layer.paths.insert(path);
    }
    after.staged = std::make_shared<const StagedFiles>(std::move(layer));
  }
  return after;
}

System System::with_driver(const std::string& version) const {
  const std::string text = fmt::format("NVRM version: NVIDIA UNIX Kernel Module  {}{}  given\n", version,
                                       contains(version, ".") ? "" : ".0");
  System after = with_files(
      "", {{"/proc/driver/nvidia/version", {.mode = 0444, .bytes = std::make_shared<const std::string>(text)}}}, {});
  after.has_given_driver = true;
  return after;
}

OwnedFile System::owned(const std::string& path) const {
  const std::string real = disk().real_path(path);
  std::optional<Package> package = records.owner(real);
  // uv can install by links into its cache, where the wheel's own record lies beside the files.
  if (package && real != path && package->is_from_python_installer() && !package->place.ends_with("-packages")) {
    package =
        records.owner(join_path(disk().real_path(std::string(dir_name(path))), base_name(path))).value_or(*package);
  }
  return {real, std::move(package)};
}

packages::InstallContext System::install_context(const python::Interpreter* python) const {
  packages::InstallContext context{
      .environment = launch.environment, .is_root = launch.user.id == 0, .cwd = launch.cwd};
  if (python != nullptr) {
    context.python = python->executable;
    context.prefix = python->prefix;
    context.stdlib = python->stdlib;
    context.user_site = python->user_site;
  }
  return context;
}

// Reading the sources is most of the cost of planning an import. After a change the same import is planned again, so
// what was read holds unless it looked at a variable that has changed.
Python System::sharing_sources(python::Interpreter interpreter) const {
  const std::scoped_lock lock(m_interpreters->mutex);
  const Python* earlier = first_where(m_interpreters->known, [&](const Python& known) {
    return python::reads_alike(*known, interpreter, m_is_changed);
  });
  if (earlier != nullptr) {
    interpreter.sources = (*earlier)->sources;
  }
  Python python = std::make_shared<const python::Interpreter>(std::move(interpreter));
  if (earlier == nullptr) {
    m_interpreters->known.push_back(python);
  }
  return python;
}

Result<Python> System::python_at(const std::string& path, std::string chosen_by) const {
  return python::read_interpreter(launch, path).map([&](python::Interpreter interpreter) {
    interpreter.chosen_by = std::move(chosen_by);
    return sharing_sources(std::move(interpreter));
  });
}

Result<Python> System::chosen_python(const std::string& option) const {
  if (option.empty()) {
    return python::active_interpreter(launch, own_prefix).map([this](std::optional<python::Interpreter> active) {
      return active ? sharing_sources(std::move(*active)) : nullptr;
    });
  }
  const bool is_path = contains(option, "/") || files().is_folder(join_path(launch.cwd, option + "/bin"));
  Result<Python> given =
      python_at(is_path ? option : python::find_program(launch, option).value_or(option), "--python");
  return given ? given : failure("--python: {}", given.error().message);
}

}  // namespace symdoctor
