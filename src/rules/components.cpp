#include "symdoctor/rules/components.h"

#include <algorithm>

#include "reader.h"
#include "scope.h"
#include "sections.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

void check_blanks(const TomlTable& table, std::string_view key, std::string_view text,
                  const std::vector<std::string>& known) {
  const bool is_whole = fill_blanks(text, [&](std::string_view blank) {
                          const std::string_view name = expression_of(blank).name;
                          if (!is_in(known, name)) {
                            table.fail(key, fmt::format("nothing gives `{}` a value", name));
                          }
                          return std::optional(std::string());
                        }).has_value();
  if (!is_whole) {
    table.fail(key, "a brace has no partner");
  }
}

// `fields` holds what the probes before this one give, and gains what this one does.
Probe read_probe(const TomlTable& table, std::vector<std::string>& fields) {
  table.allow_only({"file", "path", "lines", "exports", "newest", "gives"});
  table.require({"gives"});
  Probe probe{.files = table.texts("file"),
              .path = table.text("path"),
              .lines = table.globs("lines"),
              .exports = table.text("exports"),
              .newest = table.text("newest")};
  if (const std::optional<std::string> fault = glob_fault(probe.path)) {
    table.fail("path", "bad pattern: " + *fault);
  }
  std::vector<std::string> known = fields;
  append(known, glob_capture_names(probe.path));
  for (const std::string& line : probe.lines) {
    if (line.empty() || !is_word(line.front())) {
      table.fail("lines", "a line's pattern must start with a word to search for");
    }
    append(known, glob_capture_names(line));
  }
  if (!probe.newest.empty()) {
    known.emplace_back("newest");
  }
  for (const std::string& file : probe.files) {
    check_blanks(table, "file", file, fields);
  }
  const TomlTable gives = table.table("gives");
  for (const std::string& field : gives.keys()) {
    probe.gives[field] = gives.text(field);
    check_blanks(gives, field, probe.gives[field], known);
    fields.push_back(field);
  }
  return probe;
}

ComponentPlan read_component(const TomlTable& table) {
  const std::vector<std::string_view> places = {"interpreter", "distribution", "library", "program", "file"};
  std::vector<std::string_view> keys = {"id",       "name",  "module",  "home",  "diagnose",
                                        "expected", "minor", "package", "probe", "details"};
  append(keys, places);
  table.allow_only(keys);
  table.require({"id"});
  if (std::count_if(places.begin(), places.end(), [&](std::string_view key) { return table.has(key); }) != 1) {
    table.fail({}, "a component has one of `distribution`, `library`, `program`, `file` and `interpreter`");
  }
  if (!table.has("distribution")) {
    table.require({"name"});
  }
  ComponentPlan plan{.id = table.text("id"),
                     .name = table.text("name"),
                     .is_interpreter = table.flag("interpreter").value_or(false),
                     .distributions = table.globs("distribution"),
                     .libraries = table.globs("library"),
                     .programs = table.texts("program"),
                     .files = table.globs("file"),
                     .module = table.text("module"),
                     .homes = table.texts("home"),
                     .is_expected = table.flag("expected").value_or(false),
                     .is_minor = table.flag("minor").value_or(false),
                     .packages = table.globs("package"),
                     .details = table.texts("details")};
  if (!is_plain_name(plan.id)) {
    table.fail("id", "a component's id is made of lower-case letters, digits and `-`");
  }
  std::vector<std::string> fields = {"version", "python"};
  plan.probes = mapped(table.tables("probe"), [&](const TomlTable& probe) { return read_probe(probe, fields); });
  for (const std::string& detail : plan.details) {
    check_blanks(table, "details", detail, fields);
  }
  return plan;
}

}  // namespace

void read_components(const TomlTable& file, Definitions& into) {
  append(into.components, mapped(file.tables("component"), read_component));
}

std::vector<ComponentPlan> components(const RuleSet& rules) {
  std::vector<ComponentPlan> plans;
  for (const Definitions* source : rules.knowledge().under("component")) {
    for (const ComponentPlan& plan : source->components) {
      if (!any_of(plans, [&](const ComponentPlan& other) { return other.id == plan.id; })) {
        plans.push_back(plan);
      }
    }
  }
  return plans;
}

std::optional<std::string> fill_from(const RuleSet& rules, std::string_view text, const Fields& fields) {
  return fill_blanks(text, [&](std::string_view blank) {
    const Expression expression = expression_of(blank);
    const std::string value(value_of(fields, expression.name));
    return look_up(rules.knowledge(), expression, value.empty() ? std::nullopt : std::optional(value));
  });
}

void add_component_facts(Fields& facts, const std::string& id, const Fields& fields, bool is_judged) {
  const std::string stem = is_judged ? "component" : "env." + id;
  facts[stem + ".id"] = id;
  for (const auto& [field, value] : fields) {
    facts[stem + "." + field] = value;
  }
}

}  // namespace symdoctor::rules
