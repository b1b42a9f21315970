#pragma once

// The rules themselves, for people who read or write them.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/rules/advice.h"

namespace symdoctor::rules {

struct RuleCard {
  std::string id;
  std::string summary;
  std::string file;  // Empty for a built-in rule.
  std::vector<Cause> causes;
  std::vector<std::string> matches;  // Alternatives, each on one line: "symbol is iJIT_*".
  std::vector<std::string> references;

  // The first example that this rule wins, and what it says there.
  struct Sample {
    Miss miss;
    Advice advice;
  };
  std::optional<Sample> sample;
};

// Sorted by id. Parses every rule.
[[nodiscard]] std::vector<RuleCard> catalog(const RuleSet& rules);

struct ExampleResults {
  std::size_t rules = 0;
  std::size_t examples = 0;
  std::vector<std::string> faults;  // "FILE:LINE: reason"
};

// Runs the examples of the user's rules against all the rules of the set.
[[nodiscard]] ExampleResults run_examples(const RuleSet& rules);

}  // namespace symdoctor::rules
