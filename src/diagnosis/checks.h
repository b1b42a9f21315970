#pragma once

// A check finds what needs no fault of the loader's. Each has a file in checks/ and a line here.

#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// The context is that of the program's start.
using Check = std::vector<Problem>(const LoadContext& context);

// FAILURE: each fix is held against it. HAZARD: it only warns, and is not run again for a fix.
#define SYMDOCTOR_CHECKS(FAILURE, HAZARD) \
  FAILURE(first_line)                     \
  FAILURE(broken_python)                  \
  FAILURE(lost_files)                     \
  FAILURE(shared_files)                   \
  FAILURE(foreign_wheel)                  \
  FAILURE(split_package)                  \
  FAILURE(enforced_pin)                   \
  FAILURE(other_base)                     \
  FAILURE(c_interface)                    \
  FAILURE(failed_import)                  \
  FAILURE(component_conflict)             \
  FAILURE(foreign_parts)                  \
  FAILURE(beyond_the_model)               \
  FAILURE(other_system)                   \
  FAILURE(mangled_entry_point)            \
  HAZARD(loader_warning)                  \
  HAZARD(duplicate_runtime)               \
  HAZARD(fragile_path)                    \
  HAZARD(running_process)

#define SYMDOCTOR_DECLARE(id) Check id;
SYMDOCTOR_CHECKS(SYMDOCTOR_DECLARE, SYMDOCTOR_DECLARE)
#undef SYMDOCTOR_DECLARE

// Only for a target that is known to have failed.
Check suspect_pins;

// The target's name in a problem's `breaks`.
[[nodiscard]] inline std::vector<std::string> broken_import(const LoadContext& context,
                                                            const python::ImportedPackage& package) {
  return {context.plan.module.empty() ? package.name : context.plan.module};
}

}  // namespace symdoctor::diagnosis
