#include "symdoctor/rules/advice.h"

#include <algorithm>
#include <tuple>

#include <stdexcept>
#include "scope.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

bool is_proven(const Facts& facts) {
  return facts.cause && *facts.cause != Cause::unexplained;
}

bool judges_components(const Rule& rule) {
  const Condition& tests = rule.matches.front().when.front();
  return any_of(tests, [](const Test& test) { return test.expression == "component.id"; });
}

// Among rules of one priority: the user's, then the one that tests more, then the one that spells more out.
std::optional<RuleEvaluator> best_match(const Knowledge& knowledge, FactSheet& sheet,
                                        bool (*is_wanted)(const Rule&, const Facts&)) {
  std::vector<const Rule*> rules = knowledge.rules_near(sheet);
  std::erase_if(rules, [&](const Rule* rule) { return !is_wanted(*rule, sheet.facts()); });
  std::stable_sort(rules.begin(), rules.end(), [](const Rule* a, const Rule* b) { return a->priority > b->priority; });

  std::optional<RuleEvaluator> best;
  std::tuple<bool, std::size_t, std::size_t> best_score;
  for (const Rule* rule : rules) {
    if (best && rule->priority < best->rule().priority) {
      break;
    }
    for (const Guard& match : rule->matches) {
      RuleEvaluator scope(knowledge, sheet, *rule);
      if (const std::optional<std::size_t> spelled = scope.enter(match)) {
        const std::tuple score(!rule->file.empty(), match.when.front().size(), *spelled);
        if (!best || score > best_score) {
          best = std::move(scope);
          best_score = score;
        }
      }
    }
  }
  return best;
}

// A search of the disk that explains nothing has found no better copy, so causes that need one are passed over.
Cause cause_to_give(const Rule& rule, const Facts& facts) {
  if (is_proven(facts)) {
    return *facts.cause;
  }
  const Cause* open = first_where(rule.causes, [&](Cause cause) {
    return !facts.cause ||
           (cause != Cause::shadowed && cause != Cause::loaded_first && cause != Cause::not_on_the_path);
  });
  return open == nullptr ? Cause::unexplained : *open;
}

Advice advice_of(RuleEvaluator& scope, Cause cause) {
  const Rule& rule = scope.rule();
  const bool leads = !rule.leads.empty() && scope.allows({.when = rule.leads});
  return {.rule = rule.id,
          .cause = cause,
          .severity = rule.severity,
          .confidence = rule.confidence,
          .blames_object = rule.blames_object || leads,
          .leads = leads,
          .providers = scope.all_of(rule.providers),
          .title = scope.first_of(rule.title).value_or(rule.summary),
          .explanation = join(scope.all_of(rule.explanation), " "),
          .fixes = spell_fixes(scope),
          .avoid = scope.all_of(rule.avoid),
          .references = rule.references,
          .stubs = rule.stubs};
}

}  // namespace

std::optional<Advice> advise(const RuleSet& rules, const Facts& facts) {
  FactSheet sheet(facts);
  std::optional<RuleEvaluator> scope = best_match(rules.knowledge(), sheet, [](const Rule& rule, const Facts& known) {
    return known.components.empty() ? !is_proven(known) || is_in(rule.causes, *known.cause) : judges_components(rule);
  });
  return scope ? std::optional(advice_of(*scope, cause_to_give(scope->rule(), facts))) : std::nullopt;
}

Advice fall_back(const RuleSet& rules, const Facts& facts) {
  FactSheet sheet(facts);
  for (const Definitions* source : rules.knowledge().under("fallback")) {
    for (const Rule& rule : source->fallbacks) {
      if (RuleEvaluator scope(rules.knowledge(), sheet, rule); scope.enter(rule.matches.front())) {
        return advice_of(scope, rule.causes.front());
      }
    }
  }
  throw std::logic_error("each kind of miss has a built-in fallback");
}

Finding finding_of(const Advice& advice) {
  return {.rule = advice.rule,
          .cause = advice.cause,
          .severity = advice.severity,
          .confidence = advice.confidence,
          .title = advice.title,
          .explanation = advice.explanation,
          .fixes = advice.fixes,
          .avoid = advice.avoid,
          .references = advice.references};
}

std::vector<std::string> expected_providers(const RuleSet& rules, const Miss& miss) {
  const Facts facts{.miss = miss, .is_seen = true};
  FactSheet sheet(facts);
  std::optional<RuleEvaluator> scope =
      best_match(rules.knowledge(), sheet, [](const Rule& rule, const Facts&) { return !rule.providers.empty(); });
  return scope ? scope->all_of(scope->rule().providers) : std::vector<std::string>();
}

std::optional<std::string> family_of(const RuleSet& rules, std::string_view library) {
  return look_up(rules.knowledge(), "families", "", library);
}

}  // namespace symdoctor::rules
