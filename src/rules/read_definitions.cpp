#include <array>

#include "facts.h"
#include "measured.h"
#include "reader.h"
#include "sections.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "syntax.h"

namespace symdoctor::rules {
namespace {

// Most of what a rule knows is true however the wrong file came to be loaded, or the right one to be missed.
std::vector<Cause> causes_called(std::string_view word) {
  using enum Cause;
  if (word == "wrong-copy") {
    return {provider_too_old, provider_lacks_it, shadowed,          loaded_first,
            clobbered,        mixed_releases,    signature_changed, unmet_requirement};
  }
  if (word == "absent") {
    return {not_installed, not_on_the_path, other_soname, unmet_requirement, clobbered};
  }
  const std::optional<Cause> cause = cause_named(word);
  return cause ? std::vector{*cause} : std::vector<Cause>();
}

std::vector<Cause> causes_of(const TomlTable& table) {
  std::vector<Cause> causes;
  for (const std::string& word : table.texts("causes")) {
    const std::vector<Cause> called = causes_called(word);
    if (called.empty()) {
      table.fail("causes", fmt::format("unknown cause `{}`", word));
    }
    for (const Cause cause : called) {
      add_once(causes, cause);
    }
  }
  return causes;
}

void check_name(const TomlTable& table, const std::string& name) {
  if (!is_plain_name(name)) {
    table.fail(name, fmt::format("the name `{}` must be made of lower-case letters, digits and `-`", name));
  }
}

void check_value_name(const TomlTable& table, const std::string& name) {
  check_name(table, name);
  if (is_fact(name)) {
    table.fail(name, fmt::format("`{}` is a fact, so it cannot name a value", name));
  }
}

void read_heading(const TomlTable& table, Rule& rule) {
  rule.summary = table.text("summary");
  rule.line = table.line();
  rule.priority = table.number("priority").value_or(0);
  rule.causes = causes_of(table);
  rule.blames_object = one_of(table, "blame", {"provider", "object"}) == 1;
  rule.severity = static_cast<Severity>(one_of(table, "severity", {"error", "warning", "note"}));
  rule.confidence =
      one_of(table, "confidence", {"likely", "possible"}) == 0 ? Confidence::likely : Confidence::possible;
  rule.references = table.texts("references");
  const TomlTable stubs = table.table("stubs");
  for (const std::string& name : stubs.keys()) {
    rule.stubs[name] = stubs.number(name).value_or(0);
  }
}

std::vector<std::string> captures_of(const Rule& rule) {
  std::vector<std::string> names;
  for (const Guard& match : rule.matches) {
    for (const Test& test : match.when.front()) {
      for (const std::string& pattern : test.patterns) {
        append(names, is_constraint(pattern) ? std::vector<std::string>() : glob_capture_names(pattern));
      }
    }
  }
  return names;
}

Rule read_rule(const TomlTable& table, std::vector<Mention>& outside) {
  table.allow_only({"id", "summary", "priority", "causes", "provider", "blame", "severity", "confidence", "title",
                    "explanation", "avoid", "references", "stubs", "leads", "value", "match", "fix", "example"});
  table.require({"causes", "explanation", "match"});
  std::vector<Mention> mentions;
  const RuleParser reader(mentions);
  Rule rule;
  read_heading(table, rule);
  rule.providers = reader.phrases(table, "provider");
  rule.title = reader.phrases(table, "title");
  rule.explanation = reader.phrases(table, "explanation");
  rule.leads = reader.conditions(table, "leads");
  rule.avoid = reader.phrases(table, "avoid");
  const TomlTable values = table.table("value");
  for (const std::string& name : values.keys()) {
    check_value_name(values, name);
    rule.values[name] = reader.phrases(values, name);
  }
  rule.matches = mapped(table.tables("match"), [&](const TomlTable& match) { return reader.match(match); });
  rule.fixes = mapped(table.tables("fix"), [&](const TomlTable& fix) { return reader.fix(fix); });
  rule.examples = mapped(table.tables("example"), read_example);

  const std::vector<std::string> captures = captures_of(rule);
  std::erase_if(mentions, [&](const Mention& mention) {
    return mention.section == "value" && (rule.values.contains(mention.name) || is_in(captures, mention.name));
  });
  append(outside, mentions);
  return rule;
}

void read_rules(const TomlTable& file, Definitions& into) {
  for (const TomlTable& table : file.tables("rule")) {
    Rule rule = read_rule(table, into.mentions);
    table.require({"id", "summary"});
    rule.id = table.text("id");
    if (const auto parts = split(rule.id, "/");
        parts.size() != 2 || !is_plain_name(parts[0]) || !is_plain_name(parts[1])) {
      table.fail("id", "an id is `area/name`, in lower-case letters, digits and `-`");
    }
    if (const Rule* same = first_where(into.rules, [&](const Rule& other) { return other.id == rule.id; })) {
      table.fail("id", fmt::format("the rule on line {} has this id too", same->line));
    }
    into.rules.push_back(std::move(rule));
  }
}

void read_fallbacks(const TomlTable& file, Definitions& into) {
  for (const TomlTable& table : file.tables("fallback")) {
    Rule& rule = into.fallbacks.emplace_back(read_rule(table, into.mentions));
    table.require({"title"});
    rule.id = general_rule(rule.causes.front());
  }
}

Row read_row(const TomlTable& table, const std::string& pattern) {
  Row row{.pattern = pattern};
  if (const std::optional<std::string> fault = pattern_fault(pattern)) {
    table.fail(pattern, fmt::format("bad pattern `{:.80}`: {}", pattern, *fault));
  }
  if (table.has_table(pattern)) {
    const TomlTable cells = table.table(pattern);
    for (const std::string& column : cells.keys()) {
      row.cells[column] = cells.text(column);
    }
  } else {
    row.cells[""] = table.text(pattern);
  }
  // Only the atlas can be asked from a cell, so tables cannot lead in a circle.
  const BlankValue captured = [&](std::string_view blank) {
    const auto& [name, lookups] = expression_of(blank);
    const bool is_known =
        is_in(glob_capture_names(pattern), name) && all_of(lookups, [](auto& one) { return is_measured(one.table); });
    return is_known ? std::optional(std::string()) : std::nullopt;
  };
  if (any_of(row.cells, [&](const auto& cell) { return !fill_blanks(cell.second, captured); })) {
    table.fail(pattern, "a blank in a table must be a capture of its row's pattern");
  }
  return row;
}

void read_tables(const TomlTable& file, Definitions& into) {
  const TomlTable tables = file.table("table");
  for (const std::string& name : tables.keys()) {
    check_name(tables, name);
    const TomlTable table = tables.table(name);
    for (const std::string& pattern : table.keys()) {
      into.tables[name].push_back(read_row(table, pattern));
    }
  }
}

void read_values(const TomlTable& file, Definitions& into) {
  const TomlTable values = file.table("value");
  for (const std::string& name : values.keys()) {
    check_value_name(values, name);
    const TomlTable value = values.table(name);
    value.allow_only({"is"});
    value.require({"is"});
    into.values[name] = RuleParser(into.mentions).phrases(value, "is");
  }
}

void read_fixes(const TomlTable& file, Definitions& into) {
  const TomlTable fixes = file.table("fix");
  for (const std::string& id : fixes.keys()) {
    check_name(fixes, id);
    into.fixes[id] = RuleParser(into.mentions).fix(fixes.table(id), id);
  }
}

struct Section {
  std::string_view key;
  void (*read)(const TomlTable& file, Definitions& into);
};

constexpr auto k_sections = std::to_array<Section>({
    {"rule", read_rules},
    {"fallback", read_fallbacks},
    {"table", read_tables},
    {"value", read_values},
    {"fix", read_fixes},
    {"component", read_components},
});

}  // namespace

std::vector<std::string_view> definition_keys() {
  return mapped(k_sections, &Section::key);
}

void read_definitions(const TomlTable& file, Definitions& into) {
  for (const Section& section : k_sections) {
    section.read(file, into);
  }
}

}  // namespace symdoctor::rules
