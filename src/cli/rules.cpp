#include "symdoctor/report/rules.h"

#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

using rules::RuleCard;

Result<int> list(const Arguments& arguments, const rules::RuleSet& known) {
  const std::vector<RuleCard> cards = rules::catalog(known);
  const bool as_json = format_of(arguments) == "json";
  return write_output(arguments,
                      as_json ? report::render_rules_json(cards) : report::render_rule_list(cards, style_of(arguments)))
      .map([] { return 0; });
}

Result<RuleCard> card_named(const rules::RuleSet& known, const std::string& id) {
  std::vector<std::string> ids;
  for (RuleCard& card : rules::catalog(known)) {
    if (card.id == id) {
      return std::move(card);
    }
    ids.push_back(card.id);
  }
  if (id.starts_with("general/")) {
    return failure("`{}` is no rule: a finding gets that id when no rule knows its library", id);
  }
  const std::optional<std::string> meant = nearest(id, ids);
  return failure("there is no rule `{}`; {}", id,
                 meant ? "did you mean " + *meant + "?" : "see `symdoctor rules list`");
}

Result<int> show(const Arguments& arguments, const rules::RuleSet& known) {
  const Result<RuleCard> card = card_named(known, arguments.value("ID_OR_FILE"));
  if (!card) {
    return pass_on(card);
  }
  const bool as_json = format_of(arguments) == "json";
  return write_output(arguments,
                      as_json ? report::render_rules_json({*card}) : report::render_rule(*card, style_of(arguments)))
      .map([] { return 0; });
}

Result<int> check(const Arguments& arguments, const rules::RuleSet& known) {
  const rules::ExampleResults results = rules::run_examples(known);
  const bool as_json = format_of(arguments) == "json";
  return write_output(arguments, as_json ? report::render_rule_check_json(results)
                                         : report::render_rule_check(results, style_of(arguments)))
      .map([&] { return results.faults.empty() ? 0 : 1; });
}

Result<int> run_rules(const Arguments& arguments) {
  const std::string action = arguments.has("ACTION") ? arguments.value("ACTION") : "list";
  const std::vector<std::string> names = arguments.values("ID_OR_FILE");
  if (action == "list" && !names.empty()) {
    return failure("`rules list` takes no argument; for one rule, use `rules show ID`");
  }
  if (action == "show" && names.size() != 1) {
    return failure("`rules show` needs one rule's id; see `symdoctor rules list`");
  }
  if (action == "check" && names.empty() && !arguments.has("--rules")) {
    return failure("`rules check` needs a rule file or a directory of them");
  }
  Arguments with_files = arguments;
  for (const std::string& name : action == "check" ? names : std::vector<std::string>()) {
    with_files.given.push_back({"--rules", name});
  }
  const auto act = action == "list" ? list : action == "show" ? show : check;
  return load_rules(with_files).and_then([&](const rules::RuleSet& known) { return act(arguments, known); });
}

}  // namespace

Command rules_command() {
  const std::vector<Option> own{
      {.name = "ACTION", .help = "what to do (list by default)", .choices = {"list", "show", "check"}},
      {.name = "ID_OR_FILE", .help = "the rule to show, or the rule files to check", .repeats = true},
      rules_option()};
  return {.name = "rules",
          .summary = "What does symdoctor know? Is my own rule file right?",
          .examples = {"symdoctor rules list", "symdoctor rules show cuda/nvjitlink-too-old",
                       "symdoctor rules check site.toml"},
          .options = combined({own, output_options()}),
          .run = run_rules};
}

}  // namespace symdoctor::cli
