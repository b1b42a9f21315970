#include "symdoctor/target/target.h"

#include <algorithm>

#include "entry_point.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::target {
namespace {

using LaunchPlans = std::vector<LaunchPlan>;

template <typename Make>
Result<LaunchPlans> targets_for(const std::vector<std::string>& names, Make make) {
  LaunchPlans targets;
  for (const std::string& name : names) {
    Result<LaunchPlan> target = make(name);
    if (!target) {
      return pass_on(target);
    }
    targets.push_back(std::move(*target));
  }
  return targets;
}

Result<LaunchPlans> file_targets(const System& system, const Target& asked, const Python& python,
                                 const std::vector<std::string>& paths) {
  return targets_for(paths, [&](const std::string& path) { return file_target(system, asked, python, path); });
}

Result<LaunchPlans> module_targets(const System& system, const Target& asked, const Python& python,
                                   const std::vector<std::string>& modules) {
  return targets_for(modules, [&](const std::string& module) { return module_target(system, asked, python, module); });
}

Result<LaunchPlans> target_at(const System& system, const Target& asked, const std::string& path) {
  const Result<Python> python = python_of(system, asked, path);
  return python ? file_targets(system, asked, *python, {path}) : pass_on(python);
}

// In an environment's own lib first, so that a link in a package yields to the file that it leads to.
std::vector<std::string> libraries_of(const System& system, const python::Interpreter& python) {
  std::vector<std::string> paths;
  const std::string lib = join_path(python.prefix, "lib");
  if (system.files().is_folder(join_path(python.prefix, "conda-meta"))) {
    for (const files::Entry& entry : system.files().list_or_empty(lib)) {
      if (is_library_name(entry.name)) {
        paths.push_back(join_path(lib, entry.name));
      }
    }
  }
  for (const char* glob : {"plugins/*/*.so", "lib/*/plugins/*/*.so"}) {
    append(paths, system.files().find(python.prefix, glob));
  }
  std::vector<std::string> folders = python.site_folders;
  folders.push_back(join_path(python.stdlib, "lib-dynload"));
  for (const auto& [module, folder] : python.editable) {
    folders.push_back(folder);
  }
  for (const std::string& folder : folders) {
    append(paths, python::libraries_below(python, folder));
  }
  return paths;
}

std::optional<std::string> on_loaders_path(const System& system, const Target& asked, const Python& python,
                                           const std::string& name) {
  LaunchBuilder builder(system, asked, python, name);
  static_cast<void>(builder.start_host());  // An error comes again once the target is made.
  builder.opens().assign(1, {});
  builder.opens()[0].name = name;
  const loader::LinkMap map = loader::resolve(builder.plan.launch);
  const loader::Load& load = map.loads.back();
  if (map.loads.size() > 1 && load.object) {
    return python::absolute_path(system.launch, map.objects[*load.object].path);
  }
  const loader::Fault* refusal = first_where(load.faults, [&](const loader::Fault& fault) {
    return fault.miss.kind == MissKind::bad_file && fault.miss.library.ends_with("/" + name);
  });
  return refusal ? std::optional(python::absolute_path(system.launch, refusal->miss.library)) : std::nullopt;
}

Result<LaunchPlans> library_targets(const System& system, const Target& asked, const Python& python,
                                    const std::string& name) {
  std::vector<std::string> paths;
  std::vector<std::string> real_paths;
  std::vector<std::string> others;
  for (const std::string& path : python ? libraries_of(system, *python) : std::vector<std::string>()) {
    if (base_name(path) != name) {
      others.emplace_back(base_name(path));
    } else if (!is_in(real_paths, system.disk().real_path(path))) {
      real_paths.push_back(system.disk().real_path(path));
      paths.push_back(path);
    }
  }
  if (!paths.empty()) {
    return file_targets(system, asked, python, paths);
  }
  if (const std::optional<std::string> path = on_loaders_path(system, asked, python, name)) {
    return target_at(system, asked, *path);
  }
  for (const files::Entry& entry : system.files().list_or_empty(system.launch.cwd)) {
    others.push_back(entry.name);
  }
  const std::string where = python ? fmt::format("in {} or ", python->prefix) : "";
  return failure("{}",
                 with_nearest(fmt::format("no library `{}` is {}on the loader's path", name, where), name, others));
}

// A mere folder passes for a namespace package, but nobody means the `git` folder here by `diagnose git`.
bool names_a_module(const System& system, const python::Interpreter& python, const std::string& name) {
  const std::optional<python::Module> module = find_importable(system, python, name);
  return module && (!module->file.empty() || python::find_module(python, name));
}

// Empty when there is no such distribution, or it has nothing to import or to open.
Result<LaunchPlans> distribution_targets(const System& system, const Target& asked, const Python& python,
                                         const std::string& name) {
  std::vector<std::string> places = python->site_folders;
  places.push_back(python->prefix);
  const std::optional<Package> package = system.records.find(name, places);
  if (!package) {
    return LaunchPlans();
  }
  std::vector<std::string> libraries;
  bool has_code = false;
  for (const std::string& path : system.records.files_of(*package)) {
    if (is_library_name(base_name(path)) && contains(path, "-packages/")) {
      libraries.push_back(path);
      has_code = has_code || is_extension(system.disk(), path);
    }
    has_code = has_code || (path.ends_with(".py") && !system.files().read_or_empty(path).bytes.empty());
  }
  if (!has_code && !libraries.empty()) {
    return file_targets(system, asked, python, libraries);
  }
  std::vector<std::string> modules = modules_of(system, *python, *package);
  const auto is_private = [](const std::string& module) { return module.starts_with('_') || is_digit(module[0]); };
  if (!std::all_of(modules.begin(), modules.end(), is_private)) {
    std::erase_if(modules, is_private);
  }
  // The record of an editable install lists only its hook.
  if (const std::string usual = replace_all(normal_package_name(name), "-", "_");
      package->is_editable && python::find_module(*python, usual)) {
    modules = {usual};
  }
  // Its modules may lie where only an import hook leads.
  return modules.empty() ? file_targets(system, asked, python, libraries)
                         : module_targets(system, asked, python, modules);
}

Error no_such_target(const System& system, const Target& asked, const Python& python, const std::string& name) {
  const std::string path = python::absolute_path(system.launch, name);
  if (system.files().is_folder(path)) {
    return {fmt::format("{} is a folder; `symdoctor scan` looks at everything in one", name)};
  }
  const std::string folder = name.substr(0, name.rfind('/') + 1);
  std::vector<std::string> names;
  for (const files::Entry& entry : system.files().list_or_empty(std::string(dir_name(path)))) {
    names.push_back(folder + entry.name);
  }
  if (!folder.empty()) {
    return {
        with_nearest(fmt::format("{}: {}", name, files::describe(system.files().status(path).error())), name, names)};
  }
  if (python && contains(name, ".") && python::find_module(*python, name.substr(0, name.find('.')))) {
    const Result<LaunchPlan> plan = module_target(system, asked, python, name);
    return plan ? Error{fmt::format("`{}` is no module", name)} : plan.error();
  }
  if (python) {
    append(names, python::names_in(*python, python->search_path));
  }
  const std::string modules = python ? fmt::format(", no module or distribution of {},", python->executable) : "";
  return {with_nearest(fmt::format("`{}` is no file{} and no program on PATH", name, modules), name, names)};
}

}  // namespace

Result<LaunchPlans> find_targets(const System& system, const Target& asked, const std::string& name) {
  if (name.empty()) {
    return failure("the target's name is empty");
  }
  const files::FileSystem& files = system.files();
  const std::string path = python::absolute_path(system.launch, name);
  if ((files.status(path) || files.read_link(path)) && !files.is_folder(path)) {
    return target_at(system, asked, path);
  }
  if (contains(name, "/")) {
    return tl::unexpected(no_such_target(system, asked, nullptr, name));
  }
  const Result<Python> chosen = system.chosen_python(asked.python);
  if (!chosen) {
    return pass_on(chosen);
  }
  const Python& python = *chosen;
  if (is_library_name(name)) {
    return library_targets(system, asked, python, name);
  }
  if (python && python::is_module_name(name) && names_a_module(system, *python, name)) {
    return module_targets(system, asked, python, {name});
  }
  if (Result<LaunchPlans> targets = python ? distribution_targets(system, asked, python, name) : LaunchPlans();
      !targets || !targets->empty()) {
    return targets;
  }
  if (const std::optional<std::string> program = python::find_program(system.launch, name)) {
    return target_at(system, asked, *program);
  }
  if (python && python::may_be_built_in(name)) {
    return module_targets(system, asked, python, {name});
  }
  return tl::unexpected(no_such_target(system, asked, python, name));
}

Result<LaunchPlan> plan_again(const System& system, const LaunchPlan& old) {
  const Target& asked = old.target;
  if (asked.kind == Target::Kind::opens) {
    LaunchPlan plan = old;
    plan.launch.environment = system.launch.environment;
    plan.launch.patches = system.launch.patches;
    return plan;
  }
  const Result<Python> python = asked.interpreter.empty()
                                    ? nullptr
                                    : system.python_at(asked.interpreter, old.python ? old.python->chosen_by : "");
  return python.and_then([&](const Python& found) {
    return (asked.kind == Target::Kind::module ? module_target : file_target)(system, asked, found, asked.name);
  });
}

}  // namespace symdoctor::target
