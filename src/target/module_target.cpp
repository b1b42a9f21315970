// An import loads few of its package's files. The rest are tried after it, one by one, with little at stake.

#include <algorithm>
#include <set>

#include "launch_builder.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::target {
namespace {

using loader::Open;

// The top-level extensions that were installed with a package, as flash_attn_2_cuda is with flash_attn.
std::vector<std::string> siblings_of(const System& system, const python::Interpreter& python,
                                     const python::Module& module) {
  const std::string root(dir_name(module.folders.empty() ? module.file : module.folders[0]));
  if (contains(module.name, ".") || module.file.empty() || !is_in(python.site_folders, root)) {
    return {};
  }
  std::vector<std::string> files = python::libraries_in(python, root);
  const std::optional<Package> owner =
      files.empty() ? std::nullopt : system.records.owner(system.disk().real_path(module.file));
  std::erase_if(files, [&](const std::string& file) {
    const std::optional<Package> other = owner ? system.records.owner(system.disk().real_path(file)) : std::nullopt;
    return !other || other->name != owner->name;
  });
  return files;
}

// Extension modules, and the libraries that Python code is likely to open. One that another file needs comes in through
// that file, and one that lies deeper, such as a plug-in of Qt's, is for some other library to open.
std::vector<std::string> other_files(const System& system, const python::Interpreter& python,
                                     const python::Module& module) {
  std::vector<std::string> files = siblings_of(system, python, module);
  for (const std::string& folder : module.folders) {
    append(files, python::libraries_below(python, folder));
  }
  std::set<std::string_view> needed;
  for (const std::string& path : files) {
    if (const elf::File* file = system.disk().elf_file(path)) {
      for (const elf::Need& need : file->links.needs) {
        needed.insert(library_stem(need.name));
      }
    }
  }
  std::erase_if(files, [&](const std::string& path) {
    const python::Position position = python::position_of(python, path);
    if (is_extension(system.disk(), path)) {
      return position.module.empty();
    }
    const std::string folder = join_path(position.root, replace_all(position.package, ".", "/"));
    return needed.contains(library_stem(base_name(path))) ||
           (dir_name(path) != folder && dir_name(path) != folder + "/lib");
  });
  std::erase_if(files, [&](const std::string& path) {
    return rules::is_listed(system.rules, "alternative-builds", base_name(path));
  });
  return files;
}

void add_other_files(LaunchBuilder& builder, const python::Module& module) {
  const python::Interpreter& python = builder.python();
  python::Plan foreign;
  for (const std::string& path : other_files(builder.system(), python, module)) {
    const std::string name =
        is_extension(builder.system().disk(), path) ? python::position_of(python, path).module : "";
    if (python::is_foreign(python, path)) {
      if (first_where(builder.opens(), [&](const Open& open) { return open.name == path; }) != nullptr) {
        continue;  // The package opens it as a plain library.
      }
      const std::optional<python::Module> found = python::find_module(python, name, working_folder(builder.system()));
      if (found && found->kind == python::Module::Kind::foreign && foreign.missing_modules.empty()) {
        foreign.missing_modules.push_back({name, {}, path, true, 0});
      }
      continue;
    }
    Open open;
    open.name = path;
    open.on_failure = OnFailure::optional;
    open.is_aside = true;
    open.module = open.import = name;
    open.reason = name.empty() ? "a later use of " + module.name : "import " + name;
    builder.add(std::move(open));
  }
  builder.add(foreign);
}

// A folder of native code that a record lists and that is gone, as after the uninstall of a twin which shared it.
std::optional<python::Module> lost_package(const System& system, const python::Interpreter& python,
                                           const std::string& name) {
  for (const std::string& site : python.site_folders) {
    const std::string folder = join_path(system.disk().real_path(site), name);
    const std::optional<Package> owner = system.records.owner(folder + "/__init__.py");
    const std::vector<std::string> libraries =
        owner ? system.records.files_of(*owner, ".so") : std::vector<std::string>();
    if (first_where(libraries, [&](const std::string& path) { return is_under(path, folder); }) != nullptr) {
      return python::Module{.name = name, .file = folder + "/__init__.py"};
    }
  }
  return std::nullopt;
}

std::string no_such_module(const python::Interpreter& python, const std::string& name) {
  std::vector<std::string> names;
  const std::size_t dot = name.rfind('.');
  if (const std::optional<python::Module> parent = python::find_module(python, name.substr(0, dot))) {
    for (const std::string& child : python::names_in(python, parent->folders)) {
      names.push_back(parent->name + "." + child);
    }
  } else {
    names = python::names_in(python, python.search_path);
  }
  return with_nearest(fmt::format("{} has no module `{}`", python.executable, name), name, names);
}

}  // namespace

std::optional<python::Module> find_importable(const System& system, const python::Interpreter& python,
                                              const std::string& module) {
  std::optional<python::Module> found = python::find_module(python, module, working_folder(system));
  const std::size_t dot = module.rfind('.');
  if (found || dot == std::string::npos) {
    return found ? found : lost_package(system, python, module);
  }
  found = python::find_module(python, module.substr(0, dot), working_folder(system));
  const bool has_builds = found && !found->folders.empty() &&
                          !system.files().find(found->folders[0], module.substr(dot + 1) + ".*.so").empty();
  return has_builds ? found : std::nullopt;
}

Result<LaunchPlan> module_target(const System& system, const Target& options, Python python,
                                 const std::string& module) {
  const Target asked = aimed_at(options, Target::Kind::module, module, python);
  const std::optional<python::Module> found = find_importable(system, *python, module);
  if (!found && !python::may_be_built_in(module)) {
    return failure("{}", no_such_module(*python, module));
  }
  const std::string path = !found ? python->executable : found->file.empty() ? found->folders[0] : found->file;
  LaunchBuilder builder(system, asked, std::move(python), path);
  builder.plan.module = module;
  if (const Result<void> added = builder.start_host(); !added) {
    return pass_on(added);
  }
  builder.add_import(module, working_folder(system));
  if (found && !found->file.empty() && !system.files().status(found->file)) {
    builder.plan.packages.push_back({module, found->file, true});
  } else if (found) {
    add_other_files(builder, *found);
  }
  if (!asked.host) {
    builder.add_first_imports();
    builder.assume_ctypes_preloads();
  }
  return std::move(builder).finish();
}

}  // namespace symdoctor::target
