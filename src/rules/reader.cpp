#include "reader.h"

#include <algorithm>
#include <array>

#include "facts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "syntax.h"

namespace symdoctor::rules {
namespace {

// Each is a key of a fix, by its tool's name.
std::vector<Manager> managers_with_recipes() {
  return those_where(all_managers(), [](Manager manager) { return recipe_manager(manager) == manager; });
}

void check_variable(const TomlTable& table, std::string_view key, std::string_view name) {
  if (name.empty() || is_digit(name.front()) || !all_of(name, is_word)) {
    table.fail(key, fmt::format("`{}` is not the name of a variable", name));
  }
}

FixKind kind_of(const TomlTable& table, const FixPlan& plan) {
  const bool changes_variables = !plan.set.empty() || !plan.unset.empty();
  if (!plan.command.empty() && (changes_variables || !plan.recipes.empty())) {
    table.fail({}, "a fix with a `command` has no `set`, `unset` or packages");
  }
  if (table.has("kind")) {
    // The other kinds are for fixes that come with a patch which symdoctor can try.
    constexpr std::array k_kinds = {FixKind::advice, FixKind::environment, FixKind::package, FixKind::rebuild};
    return k_kinds.at(one_of(table, "kind", {"advice", "environment", "package", "rebuild"}));
  }
  if (!plan.recipes.empty()) {
    return plan.action == PackageRequest::Action::rebuild ? FixKind::rebuild : FixKind::package;
  }
  return changes_variables ? FixKind::environment : FixKind::advice;
}

}  // namespace

std::size_t one_of(const TomlTable& table, std::string_view key, const std::vector<std::string>& words) {
  const auto found = std::find(words.begin(), words.end(), table.text(key));
  if (found == words.end() && table.has(key)) {
    table.fail(key, fmt::format("`{}` must be one of {}", key, join(words, ", ")));
  }
  return found == words.end() ? 0 : static_cast<std::size_t>(found - words.begin());
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

void RuleParser::note_expression(std::string_view text, std::size_t line) const {
  const Expression expression = expression_of(text);
  if (!is_fact(expression.name)) {
    m_mentions->push_back({.section = "value", .name = std::string(expression.name), .line = line});
  }
  for (const auto& [table, column] : expression.lookups) {
    m_mentions->push_back({"table", std::string(table), std::string(column), line});
  }
}

void RuleParser::note_blanks(std::string_view text, std::size_t line) const {
  const BlankValue note = [&](std::string_view blank) {
    note_expression(blank, line);
    return std::string();
  };
  if (!is_printable(text)) {
    throw TomlFault{line, "a text must be one line of printable characters; end a line with `\\` to continue it"};
  }
  if (!fill_blanks(text, note)) {
    throw TomlFault{line,
                    "a text is too long, or a brace is not paired; write `{{` and `}}` for the braces themselves"};
  }
}

std::string RuleParser::text(const TomlTable& table, std::string_view key) const {
  std::string value = table.text(key);
  note_blanks(value, table.line(key));
  return value;
}

std::vector<std::string> RuleParser::texts(const TomlTable& table, std::string_view key) const {
  std::vector<std::string> values = table.texts(key);
  for (const std::string& value : values) {
    note_blanks(value, table.line(key));
  }
  return values;
}

Named<std::string> RuleParser::variables(const TomlTable& table, std::string_view key) const {
  Named<std::string> values;
  const TomlTable inner = table.table(key);
  for (const std::string& name : inner.keys()) {
    check_variable(inner, name, name);
    values[name] = text(inner, name);
  }
  return values;
}

Phrases RuleParser::phrases(const TomlTable& table, std::string_view key) const {
  Phrases list;
  for (const TomlNode& node : table.items(key)) {
    if (node.type == TomlNode::Type::text) {
      note_blanks(node.text, node.line);
      list.push_back({.text = std::string(node.text)});
      continue;
    }
    const TomlTable item(node.as(TomlNode::Type::table, key, "a text, a table or a list of them"));
    item.allow_only({"text", "when", "unless"});
    if (!item.has("text")) {
      item.require({"text"});
    }
    list.push_back({text(item, "text"), guard(item)});
  }
  return list;
}

// TOML reads `package.name = "x"` as a table inside a table. The dots are put back.
void RuleParser::add_tests(const TomlTable& table, const std::string& prefix, Condition& condition) const {
  for (const std::string& key : table.keys()) {
    if (prefix.empty() && key == "unless") {
      continue;
    }
    if (table.has_table(key)) {
      add_tests(table.table(key), prefix + key + ".", condition);
      continue;
    }
    Test& test = condition.emplace_back(Test{.expression = prefix + key});
    note_expression(test.expression, table.line(key));
    test.patterns =
        table.has_flag(key) ? std::vector<std::string>{table.flag(key) == true ? "true" : "false"} : table.texts(key);
    if (test.patterns.empty()) {
      table.require({key});
    }
    for (const std::string& pattern : test.patterns) {
      if (const std::optional<std::string> fault = pattern_fault(pattern)) {
        table.fail(key, fmt::format("bad pattern `{:.80}`: {}", pattern, *fault));
      } else if (is_constraint(pattern)) {
        note_blanks(pattern, table.line(key));
      }
    }
  }
}

std::vector<Condition> RuleParser::conditions(const TomlTable& table, std::string_view key) const {
  std::vector<Condition> list;
  for (const TomlTable& item : table.tables(key)) {
    add_tests(item, "", list.emplace_back());
    if (list.back().empty() || item.has("unless")) {
      item.fail({}, fmt::format("`{}` must test at least one fact, and cannot hold an `unless`", key));
    }
  }
  return list;
}

Guard RuleParser::guard(const TomlTable& table) const {
  return {conditions(table, "when"), conditions(table, "unless")};
}

Guard RuleParser::match(const TomlTable& table) const {
  Guard match{.unless = conditions(table, "unless")};
  add_tests(table, "", match.when.emplace_back());
  if (match.when.front().empty()) {
    table.fail({}, "a match must test at least one fact");
  }
  return match;
}

Recipe RuleParser::recipe(const TomlTable& fix, std::string_view key, Manager manager) const {
  if (!fix.has_table(key)) {
    fix.require({key});
    return {.manager = manager, .specs = texts(fix, key)};
  }
  const TomlTable table = fix.table(key);
  table.allow_only({"packages", "options", "variables", "no-deps", "replaces"});
  table.require({"packages"});
  return {manager,
          texts(table, "packages"),
          texts(table, "options"),
          variables(table, "variables"),
          table.flag("no-deps").value_or(false),
          texts(table, "replaces")};
}

FixPlan RuleParser::fix(const TomlTable& table, std::string_view id) const {
  if (id.empty() && table.has("use")) {
    table.allow_only({"use", "when", "unless"});
    m_mentions->push_back({.section = "fix", .name = table.text("use"), .line = table.line("use")});
    return {.id = table.text("use"), .is_borrowed = true, .guard = guard(table)};
  }
  std::vector<std::string_view> keys = {"summary", "when",  "unless",  "kind",  "command",
                                        "set",     "unset", "changes", "action"};
  const std::vector<Manager> managers = managers_with_recipes();
  append(keys, mapped(managers, packages::tool_name));
  if (id.empty()) {
    keys.emplace_back("id");
  }
  table.allow_only(keys);
  table.require({id.empty() ? "id" : "summary", "summary"});
  FixPlan plan{.id = id.empty() ? table.text("id") : std::string(id),
               .guard = guard(table),
               .summary = phrases(table, "summary"),
               .command = text(table, "command"),
               .set = variables(table, "set"),
               .unset = table.texts("unset"),
               .changes = text(table, "changes"),
               .action = static_cast<PackageRequest::Action>(
                   one_of(table, "action", {"install", "reinstall", "rebuild", "remove"}))};
  if (!is_plain_name(plan.id)) {
    table.fail("id", "a fix's id is made of lower-case letters, digits and `-`");
  }
  for (const std::string& name : plan.unset) {
    check_variable(table, "unset", name);
  }
  for (const std::string& key : table.keys()) {
    for (const Manager manager : managers) {
      if (key == packages::tool_name(manager)) {
        plan.recipes.push_back(recipe(table, key, manager));
      }
    }
  }
  plan.kind = kind_of(table, plan);
  return plan;
}

}  // namespace symdoctor::rules
