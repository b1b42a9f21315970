#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "symdoctor/model/environment.h"
#include "symdoctor/model/manager.h"

namespace symdoctor {

// A change to the disk that a launch can pretend was made, so that a repair is tried without writing a byte.
struct Patch {
  enum class Kind {
    set_runpath,      // `path` gets the DT_RUNPATH `value`, and no DT_RPATH.
    set_rpath,        // `path` gets the DT_RPATH `value`, and no DT_RUNPATH.
    add_needed,       // `path` gets the DT_NEEDED `value`, after its others.
    clear_execstack,  // `path` no longer asks for an executable stack.
    link,             // `path` is a new symlink to `value`.
    stub,             // `path` is a new library that defines `functions`.
    open_at_start,    // `path` is a new .pth file, which opens the library `value` when Python starts.
  };

  Kind kind = Kind::link;
  std::string path;  // A real path.
  std::string value;
  std::map<std::string, std::int64_t> functions;  // Each with what it returns.
  bool is_global = false;                         // An open at the start lends its symbols to every library.
  std::string prefix;  // For that open: the environment, whose own files are named by relative paths.

  bool operator==(const Patch&) const = default;
};

// A package manager, aimed at one environment. With only `manager` set it stands for a machine that we have not seen.
struct Installer {
  Manager manager = Manager::pip;
  std::string program;     // conda, mamba or micromamba, as the user can type it; yum where there is no dnf.
  std::string prefix;      // The conda environment.
  std::string python;      // The interpreter, for pip and uv.
  std::string uv_project;  // The folder with the uv.lock, which would undo `uv pip install`.
  std::vector<std::string> uv_declared;  // What that project names itself, in normal form: all that `uv remove` takes.
  std::string target_folder;             // One that `--target` has filled.
  std::string pixi_project;
  std::string poetry_project;
  bool is_environment = false;  // A venv or a conda prefix, and not a system's Python.
  bool lacks_pip = false;
  bool is_user_site = false;
  bool is_externally_managed = false;
  bool needs_sudo = true;
  std::string channel;  // The conda channel to name, where the user's configuration may lack it.
};

// What to ask of an installer.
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
  std::vector<std::string> options;      // More words, as pip or conda takes them; those for pip are respelled for uv.
  Environment variables;                 // Set for this command alone.
  std::vector<std::string> replaces;     // Packages with the same files, which are removed first.
  std::vector<std::string> wheels_over;  // The same for pip's packages, in a request to conda.
  // For a machine that was not seen: the shell looks up the installed version of this package, and pins the specs to
  // it.
  std::string version_of;

  // A rebuild that took its dependencies along would replace the very library that it is built against.
  [[nodiscard]] bool is_alone() const { return without_dependencies || action == Action::rebuild; }
};

struct PackageChange {
  Installer installer;
  PackageRequest request;
};

// One package that an installer adds, removes, replaces or writes again.
struct PackageMove {
  std::string name;
  std::string from;  // Empty when it is new.
  std::string to;    // Empty when it is removed.
  bool is_condas = false;
};

// "numpy 2.1.0 -> 1.26.4", "numpy 1.26.4 (new)"
[[nodiscard]] std::string describe(const PackageMove& move);

// What an installer would do to an environment, as found by a trial in a scratch folder.
struct Staging {
  std::vector<PackageMove> moves;
  std::map<std::string, std::string> added;  // Real paths, each with the file that stands in for it.
  std::vector<std::string> hidden;
  std::uint64_t bytes = 0;
  bool has_scripts = false;  // conda's link scripts, which may write anywhere.
  // What makes the change from the files that were fetched, for as long as the scratch folder is there.
  std::vector<std::vector<std::string>> commands;
  EnvironmentChange variables;
};

// What a fix does to a machine, as data. packages::command_of() spells it, and System::with() pretends it.
struct Change {
  EnvironmentChange variables;
  std::vector<Patch> patches;
  std::optional<PackageChange> packages;
  std::shared_ptr<const Staging> staging;  // Of those packages; null until an installer has been asked.

  // Whether the model can see all of it.
  [[nodiscard]] bool can_be_simulated() const {
    return packages ? staging != nullptr : !(variables.empty() && patches.empty());
  }
};

}  // namespace symdoctor
