#pragma once

#include "symdoctor/inventory/components.h"

namespace symdoctor::query {

using inventory::Copy;

// Adds the conflicts that the findings so far do not account for.
void add_conflicts(const System& system, const python::Interpreter* python, const std::vector<Copy>& copies,
                   std::vector<Finding>& findings);

// What is odd about LD_LIBRARY_PATH and LD_PRELOAD.
[[nodiscard]] std::vector<Finding> suspect_variables(const System& system, const python::Interpreter* python,
                                                     const std::vector<Copy>& copies);

}  // namespace symdoctor::query
