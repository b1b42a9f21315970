#pragma once

#include <string>
#include <vector>

#include "symdoctor/python/modules.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::python {

// The modules that an extension imports as it starts, by the names in its constant data: those that the rules list and,
// with `with_siblings`, the other extensions of its package.
[[nodiscard]] const std::vector<std::string>& compiled_imports(const Interpreter& python, const rules::RuleSet& rules,
                                                               const Module& extension, bool with_siblings);

}  // namespace symdoctor::python
