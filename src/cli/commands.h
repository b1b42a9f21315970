#pragma once

#include "symdoctor/cli/command.h"

namespace symdoctor::cli {

[[nodiscard]] Command diagnose_command();
[[nodiscard]] Command why_command();
[[nodiscard]] Command tree_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command scan_command();
[[nodiscard]] Command fix_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command diff_command();
[[nodiscard]] Command env_command();
[[nodiscard]] Command rules_command();
[[nodiscard]] Command generate_command();

}  // namespace symdoctor::cli
