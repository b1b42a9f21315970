#pragma once

#include "symdoctor/base/result.h"
#include "symdoctor/intake/request.h"
#include "symdoctor/model/component.h"

namespace symdoctor::survey {

// Which Python, frameworks, GPU libraries and runtimes are here, and whether they agree.
[[nodiscard]] Result<EnvReport> survey_env(const intake::Request& request);

}  // namespace symdoctor::survey
