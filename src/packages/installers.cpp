#include <array>

#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

using files::FileSystem;

bool is_on_path(const FileSystem& files, const Environment& environment, std::string_view program) {
  for (const std::string_view folder : fields(value_of(environment, "PATH"), ":")) {
    if (folder.starts_with('/') && files.is_file(join_path(folder, program))) {
      return true;
    }
  }
  return false;
}

// What conda-meta/history tells of the user's habits.
struct History {
  std::string program;  // Of the last command.
  bool is_conda_forge = false;
};

History history_of(const FileSystem& files, const std::string& prefix) {
  const files::Contents text = files.read_or_empty(join_path(prefix, "conda-meta/history"));
  History history;
  int balance = 0;
  for (const std::string_view line : fields(text.bytes, "\n")) {
    if (line.starts_with("# cmd:")) {
      const std::vector<std::string_view> words = fields(line);
      history.program = words.size() > 2 ? words[2] : "";
    } else if (line.starts_with('+')) {
      balance += contains(line, "conda-forge") ? 1 : -1;
    }
  }
  history.is_conda_forge = balance > 0;
  return history;
}

// The tool that last changed the environment if the user can still run it, else any that they can.
std::string conda_program(const FileSystem& files, const Environment& environment, const std::string& last) {
  const std::string_view used = base_name(last);
  const std::string_view habit = used == "mamba" || used == "micromamba" ? used : "conda";
  for (const std::string_view name : std::array<std::string_view, 4>{habit, "conda", "mamba", "micromamba"}) {
    if (is_on_path(files, environment, name)) {
      return std::string(name);
    }
    for (const std::string_view path :
         {value_of(environment, "CONDA_EXE"), value_of(environment, "MAMBA_EXE"), std::string_view(last)}) {
      if (path.starts_with('/') && base_name(path) == name && files.is_file(std::string(path))) {
        return std::string(path);
      }
    }
  }
  return std::string(habit);
}

Installer conda_at(const FileSystem& files, const InstallContext& where) {
  const History history = history_of(files, where.prefix);
  return {.manager = Manager::conda,
          .program = conda_program(files, where.environment, history.program),
          .prefix = where.prefix,
          .python = where.python,
          .pixi_project =
              contains(where.prefix, "/.pixi/envs/") ? where.prefix.substr(0, where.prefix.rfind("/.pixi/envs/")) : "",
          .is_environment = !where.prefix.empty(),
          .needs_sudo = !where.is_root,
          .channel = history.is_conda_forge ? "conda-forge" : ""};
}

// A lock file governs only its project's own environment.
std::string uv_project_of(const FileSystem& files, const InstallContext& where) {
  const std::string project(dir_name(where.prefix));
  const std::string_view named = value_of(where.environment, "UV_PROJECT_ENVIRONMENT");
  const bool is_its_own = join_path(project, named.empty() ? ".venv" : named) == where.prefix;
  return is_its_own && files.is_file(join_path(project, "uv.lock")) ? project : "";
}

// The first word of each quoted text. That is every requirement's name, and some words that name no package.
std::vector<std::string> names_quoted_in(std::string_view manifest) {
  std::vector<std::string> names;
  for (const std::string_view piece : fields(manifest, "\"'")) {
    names.push_back(normal_package_name(name_in_spec(piece)));
  }
  return names;
}

bool is_made_by_uv(std::string_view configuration) {
  for (const std::string_view line : fields(configuration, "\n")) {
    if (trim(line.substr(0, line.find('='))) == "uv") {
      return true;
    }
  }
  return false;
}

Installer python_at(const FileSystem& files, const InstallContext& where) {
  const files::Outcome<files::Contents> venv = files.read(join_path(where.prefix, "pyvenv.cfg"));
  Installer installer{.prefix = where.prefix, .python = where.python, .needs_sudo = !where.is_root};
  installer.is_environment = !where.prefix.empty() && (venv || files.is_folder(join_path(where.prefix, "conda-meta")));
  if (venv) {
    installer.uv_project = uv_project_of(files, where);
    if (!installer.uv_project.empty()) {
      installer.uv_declared =
          names_quoted_in(files.read_or_empty(join_path(installer.uv_project, "pyproject.toml")).bytes);
    }
    installer.manager = !installer.uv_project.empty() || is_made_by_uv(venv->bytes) ? Manager::uv : Manager::pip;
    if (const std::string project(dir_name(where.prefix));
        base_name(where.prefix) == ".venv" && files.is_file(join_path(project, "poetry.lock"))) {
      installer.poetry_project = project;
    } else if (contains(where.prefix, "/pypoetry/virtualenvs/") && files.is_file(join_path(where.cwd, "poetry.lock"))) {
      installer.poetry_project = where.cwd;
    }
    installer.lacks_pip = files.find(where.prefix, "lib/python*/site-packages/pip").empty() &&
                          !contains(venv->bytes, "site-packages = true");
  } else {
    installer.is_externally_managed =
        !where.stdlib.empty() && files.is_file(join_path(where.stdlib, "EXTERNALLY-MANAGED"));
  }
  return installer;
}

Installer system_installer(const FileSystem& files, const InstallContext& where, Manager manager) {
  const auto program_on = tool_of(manager).program_on;
  Installer installer = python_at(files, where);
  installer.manager = manager;
  installer.program = program_on != nullptr ? program_on(files) : "";
  return installer;
}

bool is_same_place(const FileSystem& files, const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && files.real_path_or_same(a) == files.real_path_or_same(b);
}

// The environment that a site directory belongs to: PREFIX/lib/pythonX.Y/site-packages.
InstallContext around_site(const FileSystem& files, const InstallContext& where, const std::string& site) {
  const std::string_view library = dir_name(site);
  const std::string prefix(dir_name(dir_name(library)));
  if (!base_name(library).starts_with("python") || is_same_place(files, prefix, where.prefix)) {
    return where;
  }
  for (const std::string_view name : {std::string_view("python"), base_name(library)}) {
    if (const std::string python = join_path(join_path(prefix, "bin"), name); files.is_file(python)) {
      return {.python = python,
              .prefix = prefix,
              .stdlib = std::string(library),
              .environment = where.environment,
              .is_root = where.is_root};
    }
  }
  return where;
}

}  // namespace

std::vector<Installer> installers_at(const FileSystem& files, const InstallContext& where) {
  std::vector<Installer> installers;
  if (!where.prefix.empty() && files.is_folder(join_path(where.prefix, "conda-meta"))) {
    installers.push_back(conda_at(files, where));
  }
  if (!where.python.empty()) {
    installers.push_back(python_at(files, where));
  }
  if (const std::optional<Manager> manager = system_manager(files)) {
    installers.push_back(system_installer(files, where, *manager));
  }
  return installers;
}

Installer installer_of(const FileSystem& files, const InstallContext& where, const Package& package) {
  if (package.manager == Manager::conda) {
    InstallContext there = around_site(files, where, package.place);
    if (files.is_folder(join_path(package.place, "conda-meta")) && !is_same_place(files, package.place, where.prefix)) {
      there.prefix = package.place;
      there.python = join_path(package.place, "bin/python");
    }
    Installer installer = conda_at(files, there);
    if (!package.channel.empty()) {
      installer.channel = !package.channel_url.empty()    ? package.channel_url
                          : package.channel == "defaults" ? ""
                                                          : package.channel;
    }
    return installer;
  }
  if (realm_of(package.manager) == Realm::system) {
    return system_installer(files, where, package.manager);
  }
  const bool is_user_site = is_same_place(files, package.place, where.user_site);
  Installer installer = python_at(files, is_user_site ? where : around_site(files, where, package.place));
  installer.is_user_site = is_user_site;
  if (!package.place.empty() && !package.is_irreplaceable() && !package.place.ends_with("-packages")) {
    installer.target_folder = package.place;
  }
  if (is_user_site) {  // Only pip installs there.
    installer.manager = Manager::pip;
  } else if (package.manager != Manager::pip) {
    installer.manager = package.manager;
  }
  return installer;
}

}  // namespace symdoctor::packages
