// SARIF 2.1.0, with all that GitHub's code scanning asks for beyond the standard.

#include <fmt/format.h>

#include "ci_parts.h"
#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

// Braces are placeholders (section 3.11.5), and brackets start a link (3.11.6). `text` is escaped already.
Json message_of(std::string_view text) {
  std::string out;
  for (const char c : text) {
    out += c == '{' || c == '}' ? std::string(2, c) : c == '[' || c == ']' ? std::string{'\\', c} : std::string(1, c);
  }
  return {{"text", out}};
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    uri += is_word(c) || contains("/.-~", {&c, 1}) ? std::string(1, c)
                                                   : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// A rule's description stands for all its results, so it has no name from any one of them.
Json rule_of(const Finding& finding, const std::vector<rules::RuleCard>& cards) {
  const rules::RuleCard* card = first_where(cards, [&](const rules::RuleCard& one) { return one.id == finding.rule; });
  const bool is_described = card != nullptr && !card->summary.empty();
  const std::string summary =
      is_described ? card->summary : replace_all(replace_all(finding.rule, "/", ": "), "-", " ");
  const std::string help = is_described ? "For the background, run `symdoctor rules show " + finding.rule + "`."
                                        : "Each result names the file at fault, and a fix where there is one.";
  return {{"id", escaped(finding.rule)},
          {"shortDescription", message_of(escaped(summary))},
          {"fullDescription", message_of(escaped(summary))},
          {"help", message_of(escaped(help))}};
}

Json result_of(const Finding& finding, const Report& report, const Context& context) {
  const Json region = {{"startLine", 1}, {"startColumn", 1}, {"endLine", 1}, {"endColumn", 2}};
  const Json location = {{"artifactLocation", {{"uri", uri_of(place_of(finding, report, context))}}},
                         {"region", region}};
  return {{"ruleId", escaped(finding.rule)},
          {"level", name_of(finding.severity)},
          {"message", message_of(escaped(finding.title) + ".\n" + body_of(finding))},
          {"locations", Json::array({{{"physicalLocation", location}}})},
          {"partialFingerprints", {{"primaryLocationLineHash", fingerprint(finding) + ":1"}}},
          {"properties", {{"cause", name_of(finding.cause)}, {"confidence", name_of(finding.confidence)}}}};
}

std::string document_of(std::string_view version, Json descriptions, Json invocation, Json results) {
  const Json driver = {{"name", "symdoctor"}, {"version", version}, {"rules", std::move(descriptions)}};
  const Json run = {{"tool", {{"driver", driver}}},
                    {"invocations", Json::array({std::move(invocation)})},
                    {"results", std::move(results)}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

std::string render_sarif(const Report& report, const Context& context) {
  const std::vector<rules::RuleCard> cards = context.rule_cards();
  std::vector<std::string_view> ids;
  Json descriptions = Json::array();
  Json results = Json::array();
  for (const Finding& finding : report.findings) {
    if (!is_in(ids, finding.rule)) {
      ids.emplace_back(finding.rule);
      descriptions.push_back(rule_of(finding, cards));
    }
    results.push_back(result_of(finding, report, context));
  }
  return document_of(context.version, std::move(descriptions), {{"executionSuccessful", true}}, std::move(results));
}

std::string render_sarif_error(std::string_view message, const Context& context) {
  const Json notification = {{"level", "error"}, {"message", message_of(escaped(message))}};
  return document_of(context.version, Json::array(),
                     {{"executionSuccessful", false}, {"toolExecutionNotifications", Json::array({notification})}},
                     Json::array());
}

}  // namespace

const Format k_sarif = {.name = "sarif", .render = render_sarif, .render_error = render_sarif_error};

}  // namespace symdoctor::report
