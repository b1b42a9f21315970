#pragma once

// The components that are installed here, with their versions, and what the rules say of them together.

#include <utility>

#include "symdoctor/python/imports.h"
#include "symdoctor/rules/advice.h"
#include "symdoctor/rules/components.h"
#include "symdoctor/system/system.h"

namespace symdoctor::inventory {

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
[[nodiscard]] std::vector<Copy> find_copies(const System& system, const python::Interpreter* python,
                                            const std::vector<rules::ComponentPlan>& plans);

// The version, and whatever else the plan's probes give.
[[nodiscard]] rules::Fields read_fields(const System& system, const python::Interpreter* python, const Copy& copy);

// Those that these top-level packages are, with their fields. Nothing else on the machine is looked at.
[[nodiscard]] std::vector<Copy> imported_copies(const System& system, const python::Interpreter& python,
                                                const std::vector<rules::ComponentPlan>& plans,
                                                const std::vector<python::ImportedPackage>& packages);

using Conflicts = std::vector<std::pair<const Copy*, rules::Advice>>;
[[nodiscard]] Conflicts conflicts_among(const System& system, const python::Interpreter* python,
                                        const std::vector<Copy>& copies);

[[nodiscard]] Evidence found_row(const Copy& copy);

// LD_LIBRARY_PATH without the entries that lead to this real folder.
[[nodiscard]] std::string library_path_without(const System& system, const std::string& folder);

}  // namespace symdoctor::inventory
