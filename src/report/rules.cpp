#include <fmt/format.h>

#include <algorithm>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

std::string rows(const Style& style, std::string_view label, const std::vector<std::string>& values) {
  constexpr std::size_t k_indent = 11;
  std::string text;
  for (const std::string& value : values) {
    const std::string lead = fmt::format("  {:<{}}", text.empty() ? label : "", k_indent - 2);
    text += paragraph(style, paint(style, Ink::faint, lead), k_indent, k_indent + 2, value);
  }
  return text;
}

Finding as_finding(const rules::RuleCard::Sample& sample) {
  const rules::Advice& advice = sample.advice;
  Finding finding{.rule = advice.rule,
                  .cause = advice.cause,
                  .severity = advice.severity,
                  .title = advice.title,
                  .explanation = advice.explanation,
                  .misses = {sample.miss},
                  .fixes = advice.fixes,
                  .avoid = advice.avoid};
  if (!sample.miss.object.empty()) {
    finding.objects.push_back({.path = sample.miss.object});
  }
  return finding;
}

Json json_of_sample(const rules::RuleCard::Sample& sample) {
  const auto& [miss, advice] = sample;
  return {{"error", json_of(miss)},
          {"title", advice.title},
          {"explanation", advice.explanation},
          {"fixes", mapped(advice.fixes, [](const Fix& fix) { return json_of(fix); })},
          {"avoid", advice.avoid}};
}

}  // namespace

std::string render_text(const std::vector<rules::RuleCard>& cards, const Style& style) {
  std::size_t width = 0;
  for (const rules::RuleCard& card : cards) {
    width = std::max(width, card.id.size());
  }
  std::string text;
  for (const rules::RuleCard& card : cards) {
    text += fmt::format("{}  {}{}\n", paint(style, Ink::strong, fmt::format("{:<{}}", card.id, width)),
                        escaped(card.summary), card.file.empty() ? "" : fmt::format(" ({})", shown(style, card.file)));
  }
  return text;
}

std::string render_text(const rules::RuleCard& card, const Style& style) {
  const auto causes = mapped<std::string>(card.causes, [](Cause cause) { return name_of(cause); });
  std::string text = paragraph(style, paint(style, Ink::strong, card.id + ": "), card.id.size() + 2, 2, card.summary);
  text += rows(style, "file", card.file.empty() ? std::vector<std::string>() : std::vector{card.file});
  text += rows(style, "matches", card.matches);
  text += rows(style, "causes", {join(causes, ", ")});
  text += rows(style, "sources", card.references);
  if (card.sample) {
    Style whole = style;
    whole.verbosity = Verbosity::verbose;
    text += "\nOn a made-up example, it says:\n\n" + render_finding(as_finding(*card.sample), whole);
  }
  return std::string(trim(text, "\n")) + "\n";
}

std::string render_text(const rules::ExampleResults& results, const Style& style) {
  std::string text;
  for (const std::string& fault : results.faults) {
    text += fmt::format("{} {}\n", paint(style, Ink::error, "error:"), escaped(fault));
  }
  const std::string outcome = results.examples == 0    ? "no examples to run"
                              : results.faults.empty() ? fmt::format("{} passed", count_of(results.examples, "example"))
                                                       : fmt::format("{} of {} failed", results.faults.size(),
                                                                     count_of(results.examples, "example"));
  return text + fmt::format("{} read; {}\n", count_of(results.rules, "rule"), outcome);
}

std::string render_json(const std::vector<rules::RuleCard>& cards) {
  Json document = json_document();
  Json& list = document["rules"] = Json::array();
  for (const rules::RuleCard& card : cards) {
    list.push_back({{"id", card.id},
                    {"summary", card.summary},
                    {"file", or_null(card.file)},
                    {"causes", mapped(card.causes, [](Cause cause) { return name_of(cause); })},
                    {"matches", card.matches},
                    {"references", card.references},
                    {"example", card.sample ? json_of_sample(*card.sample) : Json()}});
  }
  return dump(std::move(document));
}

std::string render_json(const rules::RuleCard& card) {
  return render_json(std::vector{card});
}

std::string render_json(const rules::ExampleResults& results) {
  Json document = json_document();
  document["check"] = {{"rules", results.rules}, {"examples", results.examples}, {"faults", results.faults}};
  return dump(std::move(document));
}

}  // namespace symdoctor::report
