#pragma once

#include <optional>

#include "symdoctor/target/target.h"

namespace symdoctor::target {

// Nothing unless the disk proves a fault: import hooks supply many a module that has no file.
[[nodiscard]] std::optional<FailedImport> prove_missing(const System& system, const python::Interpreter& python,
                                                        const python::MissingModule& missing);

}  // namespace symdoctor::target
