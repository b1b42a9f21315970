#pragma once

#include <vector>

#include "symdoctor/model/finding.h"
#include "symdoctor/paste/path_hints.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::explain {

// The end of a group's last row of evidence.
constexpr std::string_view k_unseen = "the machine was not seen";

// The errors of one cause, and what the text alone says of it.
struct ErrorGroup {
  std::vector<const paste::PastedError*> errors;  // The one that speaks for them first.
  paste::PathHints hints;
  Finding finding;
};

// The most likely root cause first. A hint that no rule takes up belongs to none of them.
[[nodiscard]] std::vector<ErrorGroup> group_errors(const rules::RuleSet& rules,
                                                   const std::vector<paste::PastedError>& errors);

// Whether a name from the text can be handed to a command: people write `...` and `<path>` for what they leave out.
[[nodiscard]] bool is_whole_path(std::string_view path);

// The command that shows what a program really loads.
[[nodiscard]] Fix watch_it(const ErrorGroup& group);

}  // namespace symdoctor::explain
