#pragma once

#include "draft.h"

namespace symdoctor::intake {

// Adds the opens that lead up to the draft's file, as an import in its environment would make them, and the one that
// loads it.
void open_as_in_life(Draft& draft);

// The top-level modules of a distribution; below a namespace package, those that it puts there.
[[nodiscard]] std::vector<std::string> modules_of(const Request& request, const python::Interpreter& python,
                                                  const Package& package);

}  // namespace symdoctor::intake
