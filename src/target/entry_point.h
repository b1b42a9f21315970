#pragma once

#include "launch_builder.h"

namespace symdoctor::target {

// Adds the opens that lead up to the builder's file, as an import in its environment would make them, and the one that
// loads it.
void add_importing_opens(LaunchBuilder& builder);

// The top-level modules of a distribution; below a namespace package, those that it puts there.
[[nodiscard]] std::vector<std::string> modules_of(const System& system, const python::Interpreter& python,
                                                  const Package& package);

}  // namespace symdoctor::target
