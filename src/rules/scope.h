#pragma once

// Gives the names in one rule their values: its captures, its own values, the facts, then the shared values.

#include <optional>
#include <string>
#include <string_view>

#include "knowledge.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "syntax.h"

namespace symdoctor::rules {

[[nodiscard]] std::optional<std::string> look_up(const Knowledge& knowledge, std::string_view table,
                                                 std::string_view column, std::string_view key);

// The value, looked up in each table of the expression in turn.
[[nodiscard]] std::optional<std::string> look_up(const Knowledge& knowledge, const Expression& expression,
                                                 std::optional<std::string> value);

class RuleEvaluator {
 public:
  RuleEvaluator(const Knowledge& knowledge, FactSheet& sheet, const Rule& rule)
      : m_knowledge(&knowledge), m_sheet(&sheet), m_rule(&rule) {}

  [[nodiscard]] const Knowledge& knowledge() const { return *m_knowledge; }
  [[nodiscard]] const Facts& facts() const { return m_sheet->facts(); }
  [[nodiscard]] const Rule& rule() const { return *m_rule; }

  // Tries one of the rule's matches and keeps its captures. Returns how many bytes its patterns spell out.
  [[nodiscard]] std::optional<std::size_t> enter(const Guard& match);
  [[nodiscard]] bool allows(const Guard& guard);

  [[nodiscard]] std::optional<std::string> fill(std::string_view text);
  // Each blank becomes one shell word.
  [[nodiscard]] std::optional<std::string> fill_command(std::string_view text);
  [[nodiscard]] std::optional<std::string> first_of(const Phrases& phrases);
  // Without those that come out empty.
  [[nodiscard]] std::vector<std::string> all_of(const Phrases& phrases);

 private:
  [[nodiscard]] std::optional<std::string> evaluate(std::string_view text);
  [[nodiscard]] std::optional<std::string> named(std::string_view name);
  [[nodiscard]] std::optional<Captures> fits(std::string_view pattern, std::string_view value);
  [[nodiscard]] bool holds(const Condition& condition);

  const Knowledge* m_knowledge;
  FactSheet* m_sheet;
  const Rule* m_rule;
  Captures m_captures;
  Named<std::optional<std::string>> m_values;
  int m_depth = 0;
};

// The rule's fixes that apply here, each package command spelled for the manager that can carry it out.
[[nodiscard]] std::vector<Fix> spell_fixes(RuleEvaluator& scope);

}  // namespace symdoctor::rules
