#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/loader/link_map.h"
#include "symdoctor/model/finding.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/python/imports.h"
#include "symdoctor/python/interpreter.h"
#include "symdoctor/system/system.h"

namespace symdoctor::target {

// One --open, --open-global or --import, or a library that the process of --pid has mapped.
struct Step {
  enum class Kind { open, open_global, import, mapped };
  Kind kind = Kind::open;
  std::string name;
};

// The process of --pid.
struct RunningProcess {
  int pid = 0;
  std::string program;
  std::size_t library_count = 0;
  std::vector<std::string> gone;  // Mapped files that have been replaced or removed since.
  bool is_environment_lost = false;
};

// What is asked. It holds nothing resolved, so it means the same on a changed System.
struct Target {
  enum class Kind {
    typed,   // A file, a library's bare name, a module or distribution, or a program on PATH.
    file,    // An absolute path.
    module,  // `import NAME`
    opens,   // A program and its opens are given one by one: by a trace, or as a batch of a scan.
  };
  Kind kind = Kind::typed;
  std::string name;
  std::string python;               // --python
  std::string interpreter;          // Of the environment that a file or a module belongs to.
  std::optional<std::string> host;  // Empty for `--host none`.
  std::vector<Step> before;
  std::optional<RunningProcess> process;
  std::vector<std::string> arguments;              // Of a program.
  EnvironmentChange inherited;                     // From the script or the bundle that the file belongs to.
  std::vector<std::string> overwritten_variables;  // Those that something sets between the user's shell and the launch.
};

// An import that fails before the loader is ever asked, with what the disk proves of it.
struct FailedImport {
  enum class Proof { foreign_file, left_out, lost_file, hidden, absent_requirement };
  Proof proof = Proof::foreign_file;
  python::MissingModule missing;
  OwnedFile lost;           // The lost file, or the one in the copy that is hidden.
  Requirement requirement;  // For an absent one.
};

// A script that leads nowhere.
struct BadFirstLine {
  std::string script;
  std::string command;      // What `env` or the kernel does not find. Empty when the line ends in a carriage return.
  bool is_started = false;  // The command is one that the script starts, and not its interpreter.
};

// A plug-in's host that the rules know of, and that was not given.
struct AbsentHost {
  std::string name;                    // "Node.js"
  std::string program;                 // What to pass to --host: its path where it is on PATH, else its usual name.
  std::vector<std::string> libraries;  // Globs for those that it has open.
};

// A Target on one System: the launch that loads it as the real program would. It holds facts, and no findings.
struct LaunchPlan {
  Target target{.kind = Target::Kind::opens};
  std::string path;
  std::string module;  // When it was named as a module or a distribution.
  Python python;       // The environment that it belongs to; may be null.
  loader::Launch launch;
  std::vector<std::string> assumptions;
  std::optional<AbsentHost> absent_host;
  std::vector<python::ImportedPackage> packages;  // Those that it cannot do without.
  std::vector<std::string> unreadable;            // Sources, each with the reason.
  std::vector<FailedImport> failed_imports;
  std::vector<std::string> unseen_modules;  // Imported, and taken to be supplied at run time.
  std::vector<BadFirstLine> bad_first_lines;
  std::string wrapper;       // The last shell script on the way to the program.
  std::string not_followed;  // Why the way ends at that script's shell; empty when it goes on.
};

// The plans for a name that the user typed. `asked` has the options.
[[nodiscard]] Result<std::vector<LaunchPlan>> find_targets(const System& system, const Target& asked,
                                                           const std::string& name);

// The plan for an existing file, by its absolute path. `python` is the environment that it belongs to, and may be null.
// Safe to call from any thread.
[[nodiscard]] Result<LaunchPlan> file_target(const System& system, const Target& asked, Python python,
                                             const std::string& path);

// The plan for `import MODULE`; an error when the interpreter has no such module. Safe as file_target() is.
[[nodiscard]] Result<LaunchPlan> module_target(const System& system, const Target& asked, Python python,
                                               const std::string& module);

// The plan for a command line, such as an image's entrypoint.
[[nodiscard]] Result<LaunchPlan> command_target(const System& system, const Target& asked,
                                                const std::vector<std::string>& command);

// The plan for the same target on another System.
[[nodiscard]] Result<LaunchPlan> plan_again(const System& system, const LaunchPlan& old);

// The interpreter of --python, else that of the environment that the path lies in, else null.
[[nodiscard]] Result<Python> python_of(const System& system, const Target& asked, const std::string& path);

// loader::resolve, with the opens that .pth patches make and those that rules attach to loaded libraries.
// A tried fix goes through this again.
[[nodiscard]] loader::LinkMap resolve(const rules::RuleSet& rules, const loader::Launch& launch,
                                      bool keep_bindings = false);

}  // namespace symdoctor::target
