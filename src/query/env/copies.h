#pragma once

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/model/finding.h"
#include "symdoctor/python/interpreter.h"
#include "symdoctor/rules/components.h"
#include "symdoctor/target/request.h"

namespace symdoctor::query {

// One installed copy of a component.
struct Copy {
  const rules::ComponentPlan* plan = nullptr;
  std::string path;  // As it was found; a distribution's is its module's folder.
  OwnedFile file;
  std::string reach;                    // "environment", "system", or the variable that leads to it; else empty.
  std::optional<Package> distribution;  // Under its Python name.
  bool is_first = false;                // Of its component, in the order in which they are searched for.
  rules::Fields fields;
};

// In the order of the plans, which must outlive them. `python` may be null.
[[nodiscard]] std::vector<Copy> find_copies(const target::Request& request, const python::Interpreter* python,
                                            const std::vector<rules::ComponentPlan>& plans);

// The version, and whatever else the plan's probes give.
[[nodiscard]] rules::Fields read_fields(const target::Request& request, const python::Interpreter* python,
                                        const Copy& copy);

// Adds the conflicts that the findings so far do not account for.
void add_conflicts(const target::Request& request, const python::Interpreter* python, const std::vector<Copy>& copies,
                   std::vector<Finding>& findings);

// What is odd about LD_LIBRARY_PATH and LD_PRELOAD.
[[nodiscard]] std::vector<Finding> suspect_variables(const target::Request& request, const python::Interpreter* python,
                                                     const std::vector<Copy>& copies);

// LD_LIBRARY_PATH without the entries that lead to this real folder.
[[nodiscard]] std::string library_path_without(const target::Request& request, const std::string& folder);

}  // namespace symdoctor::query
