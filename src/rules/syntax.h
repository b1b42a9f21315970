#pragma once

// The three small notations inside a rule file's strings: patterns, expressions and texts with blanks.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/result.h"

namespace symdoctor::rules {

// A pattern is a glob, or a version constraint when it starts with `<`, `>` or `=`. An unknown value is empty, and only
// the empty pattern fits it.
[[nodiscard]] std::optional<Captures> fit(std::string_view pattern, std::string_view value);
[[nodiscard]] bool is_constraint(std::string_view pattern);
[[nodiscard]] std::optional<std::string> pattern_fault(std::string_view pattern);

// `library|sonames.apt`: a name, then the tables that its value is looked up in.
struct Expression {
  struct Lookup {
    std::string_view table;
    std::string_view column;
  };
  std::string_view name;
  std::vector<Lookup> lookups;
};

[[nodiscard]] Expression expression_of(std::string_view text);

// Replaces each `{expression}` by its value, and `{{` and `}}` by one brace. Nothing when a blank has no value or a
// brace is unpaired.
using BlankValue = std::function<std::optional<std::string>(std::string_view expression)>;
[[nodiscard]] std::optional<std::string> fill_blanks(std::string_view text, const BlankValue& value_of);

}  // namespace symdoctor::rules
