#include "symdoctor/rules/tables.h"

#include "scope.h"

namespace symdoctor::rules {

std::optional<std::string> runtime_of(const RuleSet& rules, std::string_view library) {
  return look_up(rules.knowledge(), "one-per-process", "", library);
}

std::optional<std::string> series_of(const RuleSet& rules, std::string_view mark) {
  return look_up(rules.knowledge(), "series", "", mark);
}

std::optional<std::string> distribution_of(const RuleSet& rules, std::string_view module) {
  return look_up(rules.knowledge(), "distributions", "", module);
}

std::optional<std::string> driver_of(const RuleSet& rules, std::string_view library) {
  return look_up(rules.knowledge(), "drivers", "", library);
}

std::optional<std::string> toolkit_home_of(const RuleSet& rules, std::string_view folder) {
  return look_up(rules.knowledge(), "toolkit-homes", "", folder);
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

std::optional<std::string> manylinux_ceiling(const RuleSet& rules, std::string_view glibc, std::string_view machine,
                                             std::string_view series) {
  const std::optional<std::string> special =
      look_up(rules.knowledge(), "manylinux-machines", series, fmt::format("{} on {}", machine, glibc));
  return special ? special : look_up(rules.knowledge(), "manylinux", series, glibc);
}

}  // namespace symdoctor::rules
