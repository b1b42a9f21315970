#pragma once

#include "symdoctor/base/result.h"
#include "symdoctor/model/component.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::query {

// Which Python, frameworks, GPU libraries and runtimes are here, and whether they agree.
[[nodiscard]] Result<EnvReport> survey_env(const System& system, const target::Target& asked);

}  // namespace symdoctor::query
