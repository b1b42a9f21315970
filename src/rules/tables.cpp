#include "symdoctor/rules/tables.h"

#include "scope.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::rules {

std::optional<std::string> runtime_of(const RuleSet& rules, std::string_view library) {
  return look_up(rules.knowledge(), "one-per-process", "", library);
}

std::optional<std::string> driver_of(const RuleSet& rules, std::string_view library) {
  return look_up(rules.knowledge(), "drivers", "", library);
}

std::vector<std::pair<std::string, std::string>> rows_of(const RuleSet& rules, std::string_view table) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::vector<Row>* rows : rules.knowledge().tables(table)) {
    for (const Row& row : *rows) {
      all.emplace_back(row.pattern, value_of(row.cells, ""));
    }
  }
  return all;
}

std::optional<std::string> cell_of(const RuleSet& rules, std::string_view table, std::string_view key,
                                   std::string_view column) {
  return look_up(rules.knowledge(), table, column, key);
}

bool is_listed(const RuleSet& rules, std::string_view table, std::string_view key) {
  return look_up(rules.knowledge(), table, "", key).has_value();
}

std::optional<OtherSystem> system_named(const RuleSet& rules, std::string_view typed) {
  const std::string name = cell_of(rules, "system-aliases", typed).value_or(std::string(typed));
  if (const std::optional<std::string> glibc = cell_of(rules, "manylinux-tags", name)) {
    return OtherSystem{name, *glibc, {}};
  }
  OtherSystem system{
      cell_of(rules, "systems", name, "name").value_or(""), cell_of(rules, "systems", name, "GLIBC").value_or(""), {}};
  for (const char* series : {"GLIBCXX", "CXXABI", "GCC"}) {
    system.ceilings[series] = cell_of(rules, "systems", name, series).value_or("");
  }
  return system.name.empty() ? std::nullopt : std::optional(system);
}

std::vector<std::string> system_names(const RuleSet& rules) {
  return mapped(rows_of(rules, "systems"), [](const auto& row) { return row.first; });
}

bool is_too_new(const RuleSet& rules, const OtherSystem& system, std::string_view machine, std::string_view version) {
  const std::optional<std::string> marked = cell_of(rules, "glibc-markers", version);
  const std::string name = marked ? "GLIBC_" + *marked : std::string(version);
  const auto [prefix, number] = split_symbol_version(name);
  const std::string_view series = trim(prefix, "_");
  std::optional<std::string> ceiling;
  if (system.ceilings.empty()) {
    ceiling = cell_of(rules, "manylinux-machines", fmt::format("{} on {}", machine, system.glibc), series);
    ceiling = ceiling ? ceiling : cell_of(rules, "manylinux", system.glibc, series);
  } else if (const auto found = system.ceilings.find(series); found != system.ceilings.end()) {
    ceiling = found->second;
  }
  const std::string newest = ceiling.value_or(series == "GLIBC" ? system.glibc : "");
  return !newest.empty() && !number.empty() && numbers_less(newest, number);
}

}  // namespace symdoctor::rules
