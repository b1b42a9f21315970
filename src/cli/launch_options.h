#pragma once

#include <vector>

#include "symdoctor/cli/command.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/system/system.h"
#include "symdoctor/target/target.h"

namespace symdoctor::cli {

// The options of every command that resolves, --rules included.
[[nodiscard]] std::vector<Option> launch_options();
[[nodiscard]] Option rules_option();
[[nodiscard]] Option with_option();
[[nodiscard]] Option system_option();

// What the launch options say: of the machine, and of how a target is to be loaded there.
struct Question {
  System system;
  target::Target target;
  std::shared_ptr<install::Scratch> scratch;  // Holds the files of --with.
};

[[nodiscard]] Question read_launch_options(const Arguments& arguments);
[[nodiscard]] Result<rules::RuleSet> load_rules(const Arguments& arguments);

// symdoctor's own.
[[nodiscard]] Environment own_environment();
[[nodiscard]] std::string own_folder();

}  // namespace symdoctor::cli
