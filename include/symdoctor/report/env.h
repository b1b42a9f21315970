#pragma once

#include <string>

#include "symdoctor/model/component.h"
#include "symdoctor/report/style.h"

namespace symdoctor::report {

[[nodiscard]] std::string render_env_text(const EnvReport& env, const Style& style);
[[nodiscard]] std::string render_env_markdown(const EnvReport& env, const Style& style);
[[nodiscard]] std::string render_env_json(const EnvReport& env);

}  // namespace symdoctor::report
