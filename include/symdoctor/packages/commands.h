#pragma once

#include <string>
#include <vector>

#include "symdoctor/files/file_system.h"
#include "symdoctor/model/environment.h"
#include "symdoctor/model/package.h"

namespace symdoctor::packages {

// A package manager, aimed at one environment. With only `manager` set it stands for a machine that we have not seen.
struct Installer {
  Manager manager = Manager::pip;
  std::string program;     // conda, mamba or micromamba, as the user can type it; yum where there is no dnf.
  std::string prefix;      // The conda environment.
  std::string python;      // The interpreter, for pip and uv.
  std::string uv_project;  // The folder with the uv.lock, which would undo `uv pip install`.
  std::vector<std::string> uv_declared;  // What that project names itself, in normal form: all that `uv remove` takes.
  bool is_user_site = false;
  bool is_externally_managed = false;
  bool needs_sudo = true;
  std::string channel;  // The conda channel to name, where the user's configuration may lack it.
};

struct PackageRequest {
  enum class Action {
    install,
    reinstall,
    rebuild,  // From source, against what is installed, past every cache.
    remove,
  };
  Action action = Action::install;
  std::vector<std::string> specs;  // In the manager's own syntax; a source folder for a rebuild.
  bool without_dependencies = false;
  std::vector<std::string> options;   // More words, as pip or conda takes them; those for pip are respelled for uv.
  Environment variables;              // Set for this command alone.
  std::vector<std::string> replaces;  // Packages with the same files, which are removed first.
  // For a machine that was not seen: the shell looks up the installed version of this package, and pins the specs to
  // it.
  std::string version_of;

  // A rebuild that took its dependencies along would replace the very library that it is built against.
  [[nodiscard]] bool is_alone() const { return without_dependencies || action == Action::rebuild; }
};

// One line that is safe to paste.
[[nodiscard]] std::string spell(const Installer& installer, const PackageRequest& order);

// What people call the manager, and rule files too: "apt" for dpkg.
[[nodiscard]] std::string_view tool_name(Manager manager);
// The command that names the system's package with this library; empty when the system's manager is unknown.
[[nodiscard]] std::string search_command(const files::FileSystem& files, const std::string& library);

// What is known of a Python or conda environment when its installers are looked for.
struct InstallContext {
  std::string python;  // May be empty.
  std::string prefix;
  std::string stdlib;  // Where EXTERNALLY-MANAGED would be.
  std::string user_site;
  Environment environment;
  bool is_root = false;
};

// The managers that can install here, the environment's own first: conda in a conda prefix, then pip or uv, then the
// system's.
[[nodiscard]] std::vector<Installer> installers_at(const files::FileSystem& files, const InstallContext& where);

// The one that can change this package, where it lies. That may be in another environment.
[[nodiscard]] Installer installer_of(const files::FileSystem& files, const InstallContext& where,
                                     const Package& package);

}  // namespace symdoctor::packages
