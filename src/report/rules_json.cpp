#include "json_parts.h"
#include "symdoctor/report/rules.h"

namespace symdoctor::report {
namespace {

Json json_of_sample(const rules::RuleCard::Sample& sample) {
  const auto& [miss, advice] = sample;
  return {{"error", json_of(miss)},
          {"title", json_text(advice.title)},
          {"explanation", json_text(advice.explanation)},
          {"fixes", json_list(advice.fixes, [](const Fix& fix) { return json_of(fix); })},
          {"avoid", json_texts(advice.avoid)}};
}

}  // namespace

std::string render_rules_json(const std::vector<rules::RuleCard>& cards) {
  Json document = json_document();
  Json& list = document["rules"] = Json::array();
  for (const rules::RuleCard& card : cards) {
    list.push_back({{"id", json_text(card.id)},
                    {"summary", json_text(card.summary)},
                    {"file", json_text_or_null(card.file)},
                    {"causes", json_list(card.causes, [](Cause cause) { return name_of(cause); })},
                    {"matches", json_texts(card.matches)},
                    {"references", json_texts(card.references)},
                    {"example", card.sample ? json_of_sample(*card.sample) : Json()}});
  }
  return dump(document);
}

std::string render_rule_check_json(const rules::ExampleResults& results) {
  Json document = json_document();
  document["check"] = {
      {"rules", results.rules}, {"examples", results.examples}, {"faults", json_texts(results.faults)}};
  return dump(document);
}

}  // namespace symdoctor::report
