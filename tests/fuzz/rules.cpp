// The input is a user's rule file. Its own examples then drive its patterns, blanks and fixes.

#include "fuzz.h"
#include "knowledge.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const Result<rules::RuleSet> set = rules::RuleSet::with({{"user.toml", std::string(input)}});
  if (!set) {
    require(set.error().message.starts_with("user.toml:"), "an error names its file");
    return;
  }
  // run_examples() would parse every built-in rule for each input.
  for (const rules::Rule& rule : set->knowledge().under("").front()->rules) {
    for (const rules::Example& example : rule.examples) {
      if (const std::optional<rules::Advice> advice = rules::advise(*set, example.facts)) {
        require(!advice->rule.empty(), "advice names its rule");
      }
    }
  }
}

}  // namespace symdoctor::fuzzing
