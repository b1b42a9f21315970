#include "symdoctor/rules/loading.h"

#include <array>

#include "sections.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

using Keys = std::vector<std::string_view>;

// In the order of their enumerations.
constexpr std::array<std::string_view, 4> k_on_failure = {"fatal", "swallowed", "optional", "probe"};
constexpr std::array<std::string_view, 7> k_step_kinds = {"import",     "extension", "open",        "open_each",
                                                          "open_first", "search",    "entry_points"};

Keys with_conditions(Keys keys) {
  append(keys, {"releases", "values", "environment", "exists", "has"});
  return keys;
}

OnFailure read_on_failure(const TomlTable& table, OnFailure usual) {
  const std::string word = table.text("on_failure");
  const auto* found = std::find(k_on_failure.begin(), k_on_failure.end(), word);
  if (found != k_on_failure.end()) {
    return static_cast<OnFailure>(found - k_on_failure.begin());
  }
  if (table.has("on_failure")) {
    table.fail("on_failure", "`on_failure` must be fatal, swallowed, optional or probe");
  }
  return usual;
}

// A slip here would silently switch a step off.
std::optional<std::string> read_constraint(const TomlTable& table, std::string_view key) {
  const std::string constraint = table.text(key);
  for (const std::string_view part : split(constraint, ",|")) {
    const std::string_view version = trim(part, "<>=!~ ");
    if (version.empty() || !is_digit(version[0])) {
      table.fail(key, fmt::format("`{}` must be a version constraint, such as \">=2.6,<2.9\"", key));
    }
  }
  return table.has(key) ? std::optional(constraint) : std::nullopt;
}

When read_when(const TomlTable& table, const ImportRule& rule) {
  When when;
  when.releases = read_constraint(table, "releases").value_or("");
  for (const std::string& name : table.table("values").keys()) {
    when.values[name] = read_constraint(table.table("values"), name).value_or("");
    if (!rule.values.contains(name)) {
      table.fail("values", fmt::format("`{}` is not among the rule's `reads`", name));
    }
  }
  for (const std::string& name : table.table("environment").keys()) {
    when.environment[name] = table.table("environment").globs(name);
  }
  when.has = table.text("has");
  when.exists = table.text("exists");
  return when;
}

std::vector<ConditionalText> read_texts(const TomlTable& parent, std::string_view key, const ImportRule& rule) {
  std::vector<ConditionalText> texts;
  for (const TomlTable& table : parent.tables(key)) {
    table.allow_only(with_conditions({"text"}));
    table.require({"text"});
    texts.push_back({table.text("text"), read_when(table, rule)});
  }
  return texts;
}

Companions read_companions(const TomlTable& table, const ImportRule& rule) {
  table.allow_only({"libraries", "folders", "triggers", "gates", "skips_absent_in"});
  table.require({"libraries", "folders"});
  Companions companions{{},
                        read_texts(table, "folders", rule),
                        read_texts(table, "triggers", rule),
                        read_texts(table, "gates", rule),
                        read_constraint(table, "skips_absent_in")};
  for (const TomlTable& library : table.tables("libraries")) {
    library.allow_only(with_conditions({"file", "part", "preloaded_in", "optional"}));
    library.require({"file"});
    static_cast<void>(library.globs("file"));
    companions.libraries.push_back({library.text("file"), library.text("part"), read_when(library, rule),
                                    read_constraint(library, "preloaded_in"), library.flag("optional") == true});
  }
  return companions;
}

ImportStep read_step(const TomlTable& table, const ImportRule& rule) {
  Keys keys = with_conditions({"on_failure", "global", "lazy", "required", "last", "assumption", "companions"});
  keys.insert(keys.begin(), k_step_kinds.begin(), k_step_kinds.end());
  table.allow_only(keys);
  ImportStep step;
  int kinds = 0;
  for (std::size_t kind = 0; kind < k_step_kinds.size(); ++kind) {
    if (table.has(k_step_kinds.at(kind))) {
      ++kinds;
      table.require({k_step_kinds.at(kind)});
      step.kind = static_cast<ImportStep::Kind>(kind);
      step.names = table.texts(k_step_kinds.at(kind));
      step.subject = step.kind == ImportStep::Kind::search ? "" : table.text(k_step_kinds.at(kind));
    }
  }
  if (kinds != 1) {
    table.fail({}, "a step has exactly one of import, extension, open, open_each, open_first, search and entry_points");
  }
  step.when = read_when(table, rule);
  step.on_failure = read_on_failure(table, OnFailure::fatal);
  step.is_global = table.flag("global") == true;
  step.is_lazy = table.flag("lazy") == true;
  step.is_required = table.flag("required") == true;
  step.is_last = table.flag("last") == true;
  step.assumption = table.text("assumption");
  if (table.has("companions")) {
    step.companions = read_companions(table.table("companions"), rule);
  }
  return step;
}

// References are for whoever reads the file.
void check_keys(const TomlTable& table, const Keys& needed, Keys others) {
  append(others, needed);
  others.emplace_back("references");
  table.allow_only(others);
  table.require(needed);
  static_cast<void>(table.texts("references"));
}

ImportRule read_import(const TomlTable& table) {
  check_keys(table, {"module", "step"}, {"distribution", "reads"});
  ImportRule rule{table.texts("module"), table.text("distribution"), {}, {}};
  for (const std::string& name : table.table("reads").keys()) {
    rule.values[name] = table.table("reads").text(name);
  }
  rule.steps = mapped(table.tables("step"), [&](const TomlTable& step) { return read_step(step, rule); });
  return rule;
}

OpensRule read_opens(const TomlTable& table) {
  check_keys(table, {"library", "names"}, {"on_failure"});
  static_cast<void>(table.globs("library"));
  OpensRule rule{table.text("library"), table.texts("names"), read_on_failure(table, OnFailure::optional)};
  for (const std::string& name : rule.names) {
    for (const std::string& blank : glob_capture_names(name)) {
      if (!is_in(glob_capture_names(rule.library), blank)) {
        table.fail("names", fmt::format("`library` captures no `{}`", blank));
      }
    }
  }
  return rule;
}

}  // namespace

void read_loading(const TomlTable& file, Loading& loading) {
  append(loading.imports, mapped(file.tables("import"), read_import));
  for (const TomlTable& table : file.tables("first")) {
    check_keys(table, {"import"}, {"libraries", "may_load"});
    loading.firsts.push_back({table.text("import"), table.globs("libraries"), table.globs("may_load")});
  }
  append(loading.opens, mapped(file.tables("opens"), read_opens));
  for (const TomlTable& table : file.tables("host")) {
    check_keys(table, {"name", "programs", "symbols"}, {"libraries", "opens", "entry_points"});
    loading.hosts.push_back({table.text("name"), table.texts("programs"), table.globs("symbols"),
                             table.globs("libraries"), table.globs("opens"), table.globs("entry_points")});
  }
}

}  // namespace symdoctor::rules
