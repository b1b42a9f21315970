#pragma once

#include <vector>

#include "symdoctor/cli/command.h"
#include "symdoctor/target/request.h"

namespace symdoctor::cli {

// The options of every command that resolves, --rules included.
[[nodiscard]] std::vector<Option> launch_options();
[[nodiscard]] Option rules_option();

[[nodiscard]] Result<target::Request> make_request(const Arguments& arguments);
[[nodiscard]] Result<rules::RuleSet> load_rules(const Arguments& arguments);

// symdoctor's own.
[[nodiscard]] Environment own_environment();
[[nodiscard]] std::string own_folder();

}  // namespace symdoctor::cli
