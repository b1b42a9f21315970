#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

rules::RuleCard card_named(const std::vector<rules::RuleCard>& cards, const std::string& id) {
  if (const rules::RuleCard* card = first_where(cards, [&](const rules::RuleCard& one) { return one.id == id; })) {
    return *card;
  }
  if (id.starts_with("general/")) {
    fail("`{}` is no rule: a finding gets that id when no rule knows its library", id);
  }
  const std::optional<std::string> meant = nearest(id, mapped(cards, &rules::RuleCard::id));
  fail("there is no rule `{}`; {}", id, meant ? "did you mean " + *meant + "?" : "see `symdoctor rules list`");
}

int run_rules(const Arguments& arguments) {
  const std::string action = arguments.has("ACTION") ? arguments.value("ACTION") : "list";
  const std::vector<std::string> names = arguments.values("ID_OR_FILE");
  if (action == "list" && !names.empty()) {
    fail("`rules list` takes no argument; for one rule, use `rules show ID`");
  }
  if (action == "show" && names.size() != 1) {
    fail("`rules show` needs one rule's id; see `symdoctor rules list`");
  }
  if (action == "check" && names.empty() && !arguments.has("--rules")) {
    fail("`rules check` needs a rule file or a directory of them");
  }
  Arguments with_files = arguments;
  for (const std::string& name : action == "check" ? names : std::vector<std::string>()) {
    with_files.given.push_back({"--rules", name});
  }
  const rules::RuleSet known = or_throw(load_rules(with_files));
  if (action == "check") {
    const rules::ExampleResults results = rules::run_examples(known);
    print(arguments, results);
    return results.faults.empty() ? 0 : 1;
  }
  if (action == "show") {
    print(arguments, card_named(rules::catalog(known), names.front()));
  } else {
    print(arguments, rules::catalog(known));
  }
  return 0;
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
