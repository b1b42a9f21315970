#pragma once

#include <optional>

#include "symdoctor/model/report.h"
#include "symdoctor/paste/paste.h"
#include "symdoctor/target/target.h"

namespace symdoctor::explain {

// The errors of the packages that a failure passes through, with the interpreter and the copies that it shows. For a
// crash that names none, those of the whole environment. Nothing when there is no error.
[[nodiscard]] std::optional<Report> diagnose_failure(const System& system, const target::Target& asked,
                                                     const paste::PythonFailure& failure);

// A rule that has read only the text spells its installs for any machine. Where the failure's files are here, they go
// to the installer of that environment.
void aim_at_environment(const System& system, const target::Target& asked, const paste::PythonFailure& failure,
                        Finding& finding);

}  // namespace symdoctor::explain
