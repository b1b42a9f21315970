#pragma once

// Targets that are started, and not opened.

#include <string>

#include "launch_builder.h"

namespace symdoctor::target {

[[nodiscard]] bool is_program(const loader::Disk& disk, const std::string& path);
// It starts with `#!`, or is Python source.
[[nodiscard]] bool is_script(const files::FileSystem& files, const std::string& path);

// The command line that this one comes to, past `#!` lines, wrapper scripts and launchers. Each first word is a path.
// What they set goes into the plan.
[[nodiscard]] std::vector<std::string> follow_command(const System& system, LaunchPlan& plan,
                                                      std::vector<std::string> words);

[[nodiscard]] Result<LaunchPlan> program_target(const System& system, const Target& asked, Python python,
                                                const std::string& path);

}  // namespace symdoctor::target
