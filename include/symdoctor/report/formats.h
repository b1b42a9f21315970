#pragma once

// The formats of `diagnose` and `scan` that need nothing but the Report. Text and JSON are not among them, since in
// those each command has more to say.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/report.h"
#include "symdoctor/report/style.h"
#include "symdoctor/rules/catalog.h"

namespace symdoctor::report {

// What a format may need to know besides the report.
struct Context {
  Style style;
  std::string checkout;   // Files below this folder are named from there.
  std::string root;       // Where the tree of --root lies.
  std::string annotated;  // When it is set, every finding is shown on this file.
  Severity least_failing = Severity::error;
  std::string_view version;  // symdoctor's own.
  std::function<std::vector<rules::RuleCard>()> rule_cards;
};

struct Format {
  std::string_view name;
  std::string (*render)(const Report& report, const Context& context) = nullptr;
  // For a check that could not be made. Null where the format has no way to say so.
  std::string (*render_error)(std::string_view message, const Context& context) = nullptr;
};

// Each has a file in src/report/formats.
#define SYMDOCTOR_FORMATS(FORMAT) \
  FORMAT(sarif)                   \
  FORMAT(junit)                   \
  FORMAT(github)                  \
  FORMAT(markdown)

#define SYMDOCTOR_DECLARE(id) extern const Format k_##id;
SYMDOCTOR_FORMATS(SYMDOCTOR_DECLARE)
#undef SYMDOCTOR_DECLARE

[[nodiscard]] std::vector<std::string> format_names();
// Null for text and JSON.
[[nodiscard]] const Format* format_named(std::string_view name);

}  // namespace symdoctor::report
