#pragma once

#include <optional>
#include <string>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

struct Trial {
  // `verified`: it loads, and nothing is lost. `likely`: these faults are gone, and those that remain are not of its
  // making.
  FixStatus status = FixStatus::verified;
  std::string hides;  // See Fix::hides.
};

// Nothing: it does not help, or it does harm. `problem` is what it is to cure, and `faults` are its faults in this
// launch. `also_at_fault` are the names of the optional opens that have errors of their own.
[[nodiscard]] std::optional<Trial> try_fix(const LoadContext& context, const Problem& problem, const Faults& faults,
                                           const Fix& fix, const std::vector<std::string>& also_at_fault);

}  // namespace symdoctor::diagnosis
