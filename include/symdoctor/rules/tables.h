#pragma once

// Tables of the rule files that are read directly, and not through a rule.

#include <optional>
#include <string>
#include <string_view>

#include <vector>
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

// The toolkit that a real folder of libraries belongs to, where that is not simply its parent.
[[nodiscard]] std::optional<std::string> toolkit_home_of(const RuleSet& rules, std::string_view folder);

// For any table: each pattern with its cell, the cell that a key leads to, and whether there is one.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> rows_of(const RuleSet& rules, std::string_view table);
[[nodiscard]] std::optional<std::string> cell_of(const RuleSet& rules, std::string_view table, std::string_view key,
                                                 std::string_view column = {});
[[nodiscard]] bool is_listed(const RuleSet& rules, std::string_view table, std::string_view key);

// The highest number of a series of symbol versions ("GLIBCXX") that manylinux allows at this glibc ("2.17").
[[nodiscard]] std::optional<std::string> manylinux_ceiling(const RuleSet& rules, std::string_view glibc,
                                                           std::string_view machine, std::string_view series);

}  // namespace symdoctor::rules
