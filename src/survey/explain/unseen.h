#pragma once

#include <vector>

#include "symdoctor/intake/paste_clues.h"
#include "symdoctor/model/finding.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::survey {

// The end of an incident's last row of evidence.
constexpr std::string_view k_unseen = "the machine was not seen";

// The errors of one cause, and what the text alone says of it.
struct Incident {
  std::vector<const intake::PastedError*> errors;  // The one that speaks for them first.
  intake::Clues clues;
  Finding finding;
};

// The most likely root cause first. A hint that no rule takes up belongs to none of them.
[[nodiscard]] std::vector<Incident> incidents_of(const rules::RuleSet& rules,
                                                 const std::vector<intake::PastedError>& errors);

// Whether a name from the text can be handed to a command: people write `...` and `<path>` for what they leave out.
[[nodiscard]] bool is_whole_path(std::string_view path);

// The command that shows what a program really loads.
[[nodiscard]] Fix watch_it(const Incident& incident);

}  // namespace symdoctor::survey
