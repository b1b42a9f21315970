#pragma once

// Tables of the rule files that are read directly, and not through a rule.

#include <optional>
#include <string>
#include <string_view>

#include <map>
#include <vector>
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// What a process should hold only one of: "OpenMP". By soname.
[[nodiscard]] std::optional<std::string> runtime_of(const RuleSet& rules, std::string_view library);

// The driver that installs this library, on the machines that have its device: "NVIDIA's driver".
[[nodiscard]] std::optional<std::string> driver_of(const RuleSet& rules, std::string_view library);

// For any table: each pattern with its cell, the cell that a key leads to, and whether there is one.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> rows_of(const RuleSet& rules, std::string_view table);
[[nodiscard]] std::optional<std::string> cell_of(const RuleSet& rules, std::string_view table, std::string_view key,
                                                 std::string_view column = {});
[[nodiscard]] bool is_listed(const RuleSet& rules, std::string_view table, std::string_view key);

// A distribution's release or a manylinux tag, by the newest symbol versions that it has.
struct OtherSystem {
  std::string name;                                          // "RHEL 8"
  std::string glibc;                                         // "2.28"
  std::map<std::string, std::string, std::less<>> ceilings;  // By series; none for a tag, whose machine matters.
};
[[nodiscard]] std::optional<OtherSystem> system_named(const RuleSet& rules, std::string_view typed);
[[nodiscard]] std::vector<std::string> system_names(const RuleSet& rules);
// Whether a version such as GLIBCXX_3.4.30 is newer than any that the system has.
[[nodiscard]] bool is_too_new(const RuleSet& rules, const OtherSystem& system, std::string_view machine,
                              std::string_view version);

}  // namespace symdoctor::rules
