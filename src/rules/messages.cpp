#include "symdoctor/rules/advice.h"

#include "knowledge.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::rules {

std::vector<std::string> message_patterns(const RuleSet& rules) {
  const auto needs_no_miss = [](const Test& test) {
    return test.expression == "message" || test.expression == "seen" || is_in(test.patterns, "") ||
           (test.expression == "kind" && is_in(test.patterns, name_of(MissKind::other)));
  };
  std::vector<std::string> patterns;
  for (const Rule* rule : rules.knowledge().rules_testing("message")) {
    for (const Guard& match : rule->matches) {
      const Condition& tests = match.when.front();
      const Test* message = first_where(tests, [](const Test& test) { return test.expression == "message"; });
      if (message != nullptr && all_of(tests, needs_no_miss)) {
        append(patterns, message->patterns);
      }
    }
  }
  sort_unique(patterns);
  return patterns;
}

}  // namespace symdoctor::rules
