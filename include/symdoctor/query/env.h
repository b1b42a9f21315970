#pragma once

#include "symdoctor/base/result.h"
#include "symdoctor/model/component.h"
#include "symdoctor/target/request.h"

namespace symdoctor::query {

// Which Python, frameworks, GPU libraries and runtimes are here, and whether they agree.
[[nodiscard]] Result<EnvReport> survey_env(const target::Request& request);

}  // namespace symdoctor::query
