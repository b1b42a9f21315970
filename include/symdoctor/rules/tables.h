#pragma once

// Tables of the rule files that are read directly, and not through a rule.

#include <optional>
#include <string>
#include <string_view>

#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// What a process should hold only one of: "OpenMP". By soname.
[[nodiscard]] std::optional<std::string> runtime_of(const RuleSet& rules, std::string_view library);

// The series of releases that a soname, a real path or a package's name and version belongs to: "CUDA 12".
[[nodiscard]] std::optional<std::string> series_of(const RuleSet& rules, std::string_view mark);

// A glob for the distributions that have this top-level module, where its name does not tell.
[[nodiscard]] std::optional<std::string> distribution_of(const RuleSet& rules, std::string_view module);

// The driver that installs this library, on the machines that have its device: "NVIDIA's driver".
[[nodiscard]] std::optional<std::string> driver_of(const RuleSet& rules, std::string_view library);

// Whether a folder of this name is, as a rule, one that something is built in.
[[nodiscard]] bool names_a_build_folder(const RuleSet& rules, std::string_view name);

// The toolkit that a real folder of libraries belongs to, where that is not simply its parent.
[[nodiscard]] std::optional<std::string> toolkit_home_of(const RuleSet& rules, std::string_view folder);

// The highest number of a series of symbol versions ("GLIBCXX") that manylinux allows at this glibc ("2.17").
[[nodiscard]] std::optional<std::string> manylinux_ceiling(const RuleSet& rules, std::string_view glibc,
                                                           std::string_view machine, std::string_view series);

}  // namespace symdoctor::rules
