#pragma once

// What an import opens, worked out from the source and from the rules.

#include <memory>
#include <string>
#include <vector>

#include "symdoctor/loader/launch.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::python {

// An import that finds no module. One that may not be made, or is guarded, counts only when it finds a foreign file.
struct MissingModule {
  std::string module;
  std::string importer;      // The file with the statement; empty for the import that was asked for.
  std::string foreign_file;  // The same module for another Python.
  bool is_fatal = true;
  std::size_t position = 0;  // How many opens come before it.
};

// A source file that opens libraries by paths that it computes.
struct CtypesCaller {
  std::string file;
  std::vector<std::string> libraries;  // The names that it mentions.
  bool is_global = false;
  std::vector<std::string> functions;  // Those that it defines.
};

// A top-level package or module outside the standard library.
struct ImportedPackage {
  std::string name;
  std::string file;  // For a namespace package, the `__init__.py` that it does not have.
  bool is_namespace = false;

  bool operator==(const ImportedPackage&) const = default;
};

struct Plan {
  // An open under a `try` is optional, and one under a condition that cannot be decided is a probe.
  std::vector<loader::Open> opens;
  std::vector<MissingModule> missing_modules;
  std::vector<CtypesCaller> ctypes_callers;
  std::vector<ImportedPackage> packages;  // Those that it cannot do without.
  std::vector<std::string> unreadable;    // "PATH: reason"
  std::vector<std::string> assumptions;
};

[[nodiscard]] loader::Open open_at_start(const StartOpen& start);

// `import MODULE` in a fresh interpreter. Plans are remembered, so an interpreter goes with one rule set.
[[nodiscard]] std::shared_ptr<const Plan> plan_import(const Interpreter& python, const rules::RuleSet& rules,
                                                      const std::string& module, const std::string& first_folder = {});

// `python SCRIPT`
[[nodiscard]] Plan plan_script(const Interpreter& python, const rules::RuleSet& rules, const std::string& script);

}  // namespace symdoctor::python
