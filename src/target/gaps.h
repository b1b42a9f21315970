#pragma once

// Imports that fail before the loader is ever asked.

#include <optional>

#include "symdoctor/model/finding.h"
#include "symdoctor/python/imports.h"
#include "symdoctor/target/request.h"

namespace symdoctor::target {

// Nothing unless the disk proves a fault: import hooks supply many a module that has no file.
[[nodiscard]] std::optional<Finding> finding_for(const Request& request, const python::Interpreter& python,
                                                 const python::MissingModule& missing);

}  // namespace symdoctor::target
