#pragma once

// Imports that fail before the loader is ever asked.

#include <optional>

#include "symdoctor/intake/request.h"
#include "symdoctor/model/finding.h"
#include "symdoctor/python/imports.h"

namespace symdoctor::intake {

// Nothing unless the disk proves a fault: import hooks supply many a module that has no file.
[[nodiscard]] std::optional<Finding> finding_for(const Request& request, const python::Interpreter& python,
                                                 const python::Gap& gap);

}  // namespace symdoctor::intake
