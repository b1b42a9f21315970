#pragma once

#include <vector>

#include "symdoctor/model/finding.h"
#include "symdoctor/paste/path_hints.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::explain {

// The errors of one cause, and what the text alone says of it.
struct ErrorGroup {
  std::vector<const paste::PastedError*> errors;  // The one that speaks for them first.
  paste::PathHints hints;
  Finding finding;                     // As the rules word it.
  std::vector<std::string> providers;  // The files that the rule names.
  // What came of looking at this machine.
  std::string_view outcome = "the machine was not seen";
  std::vector<Evidence> tried;
  bool loads_here = false;
};

// The most likely root cause first. A hint that no rule takes up belongs to none of them.
[[nodiscard]] std::vector<ErrorGroup> group_errors(const rules::RuleSet& rules, const paste::Paste& paste);

// Whether a name from the text can be handed to a command: people write `...` and `<path>` for what they leave out.
[[nodiscard]] bool is_whole_path(std::string_view path);

// For a group that this machine does not reproduce.
[[nodiscard]] Finding finding_of(const ErrorGroup& group);

}  // namespace symdoctor::explain
