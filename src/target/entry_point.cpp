// A file in site-packages does not load alone. What is open before it settles which copy of a library it gets, and
// whoever needs it lends it an RPATH. So a file is diagnosed at the end of the import that brings it in.

#include "entry_point.h"

#include <algorithm>
#include <utility>

#include "late_opens.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::target {
namespace {

using loader::Open;

// The open that names this file itself.
std::optional<std::size_t> direct_open(LaunchBuilder& builder, const std::string& path) {
  const loader::Disk& disk = builder.system().disk();
  for (std::size_t at = 0; at < builder.opens().size(); ++at) {
    const std::string& name = builder.opens()[at].name;
    if (name == path ||
        (base_name(name) == base_name(path) && name.starts_with('/') && disk.real_path(name) == disk.real_path(path))) {
      return at;
    }
  }
  return std::nullopt;
}

// The open that would bring this file in, were no failure to stop the program before it.
std::optional<std::size_t> bringing_open(loader::Launch launch, const std::string& path) {
  const files::Outcome<files::Status> status = launch.disk->files().status(path);
  const std::vector<Open> opens = std::exchange(launch.opens, {});
  if (!status || opens.empty()) {
    return std::nullopt;
  }
  loader::LinkMap map = loader::resolve(std::move(launch));
  for (std::size_t at = 0; at < opens.size() && !map.is_stopped; ++at) {
    const auto known = static_cast<std::ptrdiff_t>(map.objects.size());
    Open open = opens[at];
    open.on_failure = OnFailure::probe;
    loader::open_in(map, open);
    if (std::any_of(map.objects.begin() + known, map.objects.end(),
                    [&](const loader::Object& object) { return object.id == status->id; })) {
      return at;
    }
  }
  return std::nullopt;
}

// Imports the packages that the file belongs to, and returns their folders.
std::vector<std::string> import_own_packages(LaunchBuilder& builder, const python::Position& position) {
  const System& system = builder.system();
  std::vector<std::string> packages;
  if (!position.package.empty()) {
    packages = {position.package};
  } else if (dir_name(builder.plan.path).ends_with(".libs")) {  // Where auditwheel puts a wheel's libraries.
    if (const std::optional<Package> owner = system.records.owner(system.disk().real_path(builder.plan.path))) {
      packages = modules_of(system, builder.python(), *owner);
    }
  }
  std::vector<std::string> folders;
  for (const std::string& package : packages) {
    // Another copy of the package may come earlier on sys.path. It is this one that the user asked about.
    const std::optional<python::Module> usual = python::find_module(builder.python(), package);
    const bool is_hidden = !usual || !is_under(usual->file, position.root);
    builder.add_import(package, is_hidden ? position.root : "");
    folders.push_back(join_path(position.root, package.substr(0, package.find('.'))));
  }
  return folders;
}

std::optional<std::size_t> through_rules(LaunchBuilder& builder, const std::string& path) {
  for (const rules::FirstRule& rule : builder.system().rules.loading().firsts) {
    if ((any_glob_matches(rule.libraries, base_name(path)) || any_glob_matches(rule.may_load, base_name(path))) &&
        python::find_module(builder.python(), rule.module)) {
      LaunchBuilder trial = builder;
      trial.assume(fmt::format("{} is loaded by `import {}`", base_name(path), rule.module));
      trial.add_import(rule.module);
      if (const std::optional<std::size_t> index = bringing_open(trial.plan.launch, path)) {
        builder = std::move(trial);
        return index;
      }
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> through_extensions(LaunchBuilder& builder, const std::vector<std::string>& folders,
                                              const std::string& path) {
  const loader::Disk& disk = builder.system().disk();
  std::vector<std::string> extensions;
  for (const std::string& folder : folders) {
    append(extensions, python::libraries_below(builder.python(), folder));
  }
  std::erase_if(extensions, [&](const std::string& file) {
    return !is_extension(disk, file) || python::is_foreign(builder.python(), file);
  });
  std::stable_partition(extensions.begin(), extensions.end(),
                        [&](const std::string& file) { return needs_any(disk, file, {std::string(base_name(path))}); });
  loader::Launch launch = builder.plan.launch;
  for (const std::string& extension : extensions) {
    Open& open = launch.opens.emplace_back();
    open.name = extension;
    open.is_only_mapped = true;
  }
  const std::optional<std::size_t> index = extensions.empty() ? std::nullopt : bringing_open(launch, path);
  if (!index) {
    return std::nullopt;
  }
  Open open;
  open.name = launch.opens[*index].name;
  open.module = python::position_of(builder.python(), open.name).module;
  open.import = open.module;
  open.reason = "import " + open.module;
  builder.assume(fmt::format("{} is loaded by `{}`", base_name(path), open.reason));
  builder.opens().push_back(std::move(open));
  return builder.opens().size() - 1;
}

bool misses_a_library(loader::Launch launch, const std::string& path) {
  Open& open = launch.opens.emplace_back();
  open.name = path;
  open.is_lazy = true;
  const loader::LinkMap map = loader::resolve(std::move(launch));
  return first_where(map.loads.back().faults, [](const auto& fault) { return fault.miss.kind == MissKind::library; });
}

// The modules that may import an extension: the sources beside it that name it, or its distribution's packages.
std::vector<std::string> possible_wrappers(const System& system, const python::Interpreter& python,
                                           const python::Position& position, const std::string& path) {
  if (position.package.empty()) {
    const std::optional<Package> owner = system.records.owner(system.disk().real_path(path));
    std::vector<std::string> modules = owner ? modules_of(system, python, *owner) : std::vector<std::string>();
    std::erase(modules, position.module);
    return modules;
  }
  const std::string_view name = base_name(path).substr(0, base_name(path).find('.'));
  std::vector<std::string> modules;
  for (const std::string& source : system.files().find(std::string(dir_name(path)), "*.py")) {
    if (contains(system.files().read_or_empty(source).bytes, name)) {
      modules.push_back(python::position_of(python, source).module);
    }
  }
  return modules;
}

// An extension with no path to a library may count on the module that imports it to have loaded that first.
std::optional<std::size_t> through_wrapper(LaunchBuilder& builder, const python::Position& position,
                                           const std::string& path) {
  loader::Launch alone = builder.plan.launch;
  alone.opens.clear();
  if (!misses_a_library(alone, path) || !misses_a_library(builder.plan.launch, path)) {
    return std::nullopt;
  }
  for (const std::string& module : possible_wrappers(builder.system(), builder.python(), position, path)) {
    LaunchBuilder trial = builder;
    trial.add_import(module);
    if (const std::optional<std::size_t> index = direct_open(trial, path)) {
      trial.assume(fmt::format("{} is loaded by `import {}`", base_name(path), module));
      builder = std::move(trial);
      return index;
    }
  }
  return std::nullopt;
}

// The user asked about this open, so its failure matters, and that of an optional one before it does not.
void end_with(LaunchBuilder& builder, std::size_t index) {
  builder.cut(std::max(index + 1, builder.own_start()));
  for (std::size_t at = builder.own_start(); at < index; ++at) {
    OnFailure& on_failure = builder.opens()[at].on_failure;
    on_failure = on_failure == OnFailure::optional ? OnFailure::probe : on_failure;
  }
  OnFailure& on_failure = builder.opens()[index].on_failure;
  on_failure = on_failure == OnFailure::swallowed ? on_failure : OnFailure::fatal;
}

void add_plain_open(LaunchBuilder& builder, const std::string& path, const std::string& module) {
  Open& open = builder.opens().emplace_back();
  open.name = path;
  open.module = open.import = module;
  open.reason = module.empty() ? "" : "import " + module;
}

}  // namespace

void add_importing_opens(LaunchBuilder& builder) {
  const std::string path = builder.plan.path;
  const loader::Disk& disk = builder.system().disk();
  python::Position position = python::position_of(builder.python(), path);
  if (!is_in(builder.python().search_path, position.root)) {
    // It may be a link, such as conda's lib/python3.1, that hides the site folder.
    position =
        python::position_of(builder.python(), join_path(disk.real_path(std::string(dir_name(path))), base_name(path)));
  }
  const std::vector<std::string> folders = import_own_packages(builder, position);
  const bool is_module = is_extension(disk, path);

  std::optional<std::size_t> index = direct_open(builder, path);
  if (!index && is_module) {
    index = through_wrapper(builder, position, path);
  } else if (!index) {
    const std::optional<Part> part = as_part(builder.system(), path);
    const std::string& wanted = part ? part->opener : path;
    index = bringing_open(builder.plan.launch, wanted);
    index = index ? index : through_rules(builder, wanted);
    index = index ? index : through_extensions(builder, folders, wanted);
    if (part) {
      if (!index) {
        add_plain_open(builder, part->opener, {});
      }
      builder.assume(fmt::format("{} is opened by {}", base_name(path), base_name(part->opener)));
      index = builder.opens().size();
      builder.opens().push_back(part->open);
    } else if (index && !builder.opens()[*index].follow_up.empty()) {
      index.reset();  // A preload fails in silence. What needs the library then fails aloud.
    }
  }
  if (!index) {
    add_plain_open(builder, path, is_module ? position.module : "");
  }
  end_with(builder, index.value_or(builder.opens().size() - 1));
  builder.add_first_imports();
  builder.assume_ctypes_preloads();
}

std::vector<std::string> modules_of(const System& system, const python::Interpreter& python, const Package& package) {
  std::vector<std::string> modules;
  std::string last_folder;
  for (const std::string& path : system.records.files_of(package)) {
    const bool is_code = path.ends_with(".py") || (path.ends_with(".so") && !base_name(path).starts_with("lib"));
    if (!is_code || is_under(path, last_folder)) {
      continue;
    }
    const python::Position position = python::position_of(python, path);
    if (!first_where(python.site_folders, [&](const std::string& site) {
          return system.disk().real_path(site) == system.disk().real_path(position.root);
        })) {
      continue;
    }
    std::string name;
    for (const std::string_view part : fields(position.module, ".")) {
      name += (name.empty() ? "" : ".") + std::string(part);
      const std::optional<python::Module> module = python::find_module(python, name);
      if (module && module->kind != python::Module::Kind::namespace_package) {
        add_once(modules, name);
        last_folder = join_path(position.root, replace_all(name, ".", "/"));
        break;
      }
    }
  }
  return modules;
}

}  // namespace symdoctor::target
