#pragma once

// The formats that CI systems read.

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/rules/catalog.h"

namespace symdoctor::report {

struct Checkout {
  std::string folder;     // Files below it are named from there.
  std::string annotated;  // When it is set, every finding is shown on this file.
};

[[nodiscard]] std::string render_sarif(const Report& report, const Checkout& checkout, std::string_view version,
                                       const std::vector<rules::RuleCard>& cards);
// A finding below `least_failing` is a skipped case.
[[nodiscard]] std::string render_junit(const Report& report, Severity least_failing);
[[nodiscard]] std::string render_github(const Report& report, const Checkout& checkout);

// For a check that could not be made.
[[nodiscard]] std::string render_sarif_error(std::string_view message, std::string_view version);
[[nodiscard]] std::string render_junit_error(std::string_view message);
[[nodiscard]] std::string render_github_error(std::string_view message);

}  // namespace symdoctor::report
