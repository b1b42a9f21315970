#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/loader/link_map.h"
#include "symdoctor/model/finding.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/python/interpreter.h"
#include "symdoctor/target/request.h"

namespace symdoctor::target {

using Python = std::shared_ptr<const python::Interpreter>;

// A plug-in's host that the rules know of, and that was not given.
struct AbsentHost {
  std::string name;                    // "Node.js"
  std::string program;                 // What to pass to --host: its path where it is on PATH, else its usual name.
  std::vector<std::string> libraries;  // Globs for those that it has open.
};

// Something to diagnose, with the launch that loads it as in life.
struct LaunchPlan {
  std::string path;
  std::string module;  // When it was named as a module or a distribution.
  Python python;       // The environment that it belongs to; may be null.
  loader::Launch launch;
  std::vector<std::string> assumptions;
  std::optional<AbsentHost> absent_host;
  std::vector<std::string> overwritten_variables;  // Those that something sets between the user's shell and the launch.
  // What is wrong before the loader is ever asked, such as an extension module that was built for another Python.
  std::vector<Finding> findings;
};

// What the user typed: a file, a library's bare name, a module or distribution, or a program on PATH.
[[nodiscard]] Result<std::vector<LaunchPlan>> find_targets(const Request& request, const std::string& name);

// The interpreter of --python, else the active one, else null. An error means that --python is no Python.
[[nodiscard]] Result<Python> chosen_python(const Request& request);

// The target for an existing file, by its absolute path. `python` is the environment that it belongs to, and may be
// null. Safe to call from any thread; calls that share an interpreter share all that is read of its sources.
[[nodiscard]] Result<LaunchPlan> file_target(const Request& request, Python python, const std::string& path);

// The target for `import MODULE`; an error when the interpreter has no such module. Safe as file_target() is.
[[nodiscard]] Result<LaunchPlan> module_target(const Request& request, Python python, const std::string& module);

// The interpreter of --python, else that of the environment that the path lies in, else null.
[[nodiscard]] Result<Python> python_of(const Request& request, const std::string& path);

// `python` may be null.
[[nodiscard]] packages::InstallContext install_context(const Request& request, const python::Interpreter* python);

// loader::resolve, with the opens that .pth patches make and those that rules attach to loaded libraries.
// A tried fix goes through this again.
[[nodiscard]] loader::LinkMap resolve(const rules::RuleSet& rules, const loader::Launch& launch,
                                      bool keep_bindings = false);

}  // namespace symdoctor::target
