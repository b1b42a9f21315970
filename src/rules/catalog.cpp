#include "symdoctor/rules/catalog.h"

#include <algorithm>

#include "knowledge.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

std::string in_words(const Condition& condition) {
  const auto quoted = [](const std::string& pattern) { return pattern.empty() ? "unknown" : "`" + pattern + "`"; };
  const auto said = [&](const Test& test) {
    return test.expression + " is " + join(mapped(test.patterns, quoted), ", ");
  };
  return join(mapped(condition, said), " and ");
}

RuleCard card_of(const RuleSet& rules, const Rule& rule) {
  RuleCard card{
      .id = rule.id, .summary = rule.summary, .file = rule.file, .causes = rule.causes, .references = rule.references};
  for (const Guard& match : rule.matches) {
    std::string& line = card.matches.emplace_back(in_words(match.when.front()));
    for (const Condition& exception : match.unless) {
      line += "; unless " + in_words(exception);
    }
  }
  for (const Example& example : rule.examples) {
    if (std::optional<Advice> advice = advise(rules, example.facts); advice && advice->rule == rule.id) {
      card.sample = {example.facts.miss, std::move(*advice)};
      break;
    }
  }
  return card;
}

std::string whole_text(const Advice& advice) {
  std::vector<std::string> parts = {advice.title + ".", advice.explanation};
  for (const Fix& fix : advice.fixes) {
    parts.push_back(packages::command_of(fix).empty() ? fix.summary + "."
                                                      : fmt::format("{}: {}.", fix.summary, packages::command_of(fix)));
  }
  parts.push_back(join(advice.avoid, " "));
  return join(parts, " ");
}

std::optional<std::string> fault_of(const RuleSet& rules, const Rule& rule, const Example& example) {
  const std::optional<Advice> advice = advise(rules, example.facts);
  const bool wins = advice && advice->rule == rule.id;
  if (!example.matches) {
    return wins ? std::optional("the example must not match, but it does") : std::nullopt;
  }
  if (!wins) {
    return advice ? fmt::format("the example is answered by {} instead", advice->rule) : "the example does not match";
  }
  const std::string text = whole_text(*advice);
  for (const std::string& words : example.says) {
    if (!contains(text, words)) {
      return fmt::format("the answer does not say \"{}\". It is: {}", words, text);
    }
  }
  for (const std::string& words : example.never) {
    if (contains(text, words)) {
      return fmt::format("the answer must never say \"{}\". It is: {}", words, text);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<RuleCard> catalog(const RuleSet& rules) {
  std::vector<RuleCard> cards =
      mapped(rules.knowledge().rules(), [&](const Rule* rule) { return card_of(rules, *rule); });
  std::sort(cards.begin(), cards.end(), [](const RuleCard& a, const RuleCard& b) { return a.id < b.id; });
  return cards;
}

ExampleResults run_examples(const RuleSet& rules) {
  ExampleResults results;
  for (const Rule* rule : rules.knowledge().rules()) {
    if (rule->file.empty()) {
      continue;
    }
    ++results.rules;
    for (const Example& example : rule->examples) {
      ++results.examples;
      if (const std::optional<std::string> fault = fault_of(rules, *rule, example)) {
        results.faults.push_back(fmt::format("{}:{}: {}: {}", rule->file, example.line, rule->id, *fault));
      }
    }
  }
  return results;
}

}  // namespace symdoctor::rules
