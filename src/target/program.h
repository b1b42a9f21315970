#pragma once

// Targets that are started, and not opened.

#include <string>

#include "launch_builder.h"

namespace symdoctor::target {

[[nodiscard]] bool is_program(const loader::Disk& disk, const std::string& path);
// It starts with `#!`, or is Python source.
[[nodiscard]] bool is_script(const files::FileSystem& files, const std::string& path);

[[nodiscard]] Result<LaunchPlan> program_target(const System& system, const Target& asked, Python python,
                                                const std::string& path);

}  // namespace symdoctor::target
