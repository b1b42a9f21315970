#include "scope.h"

#include <algorithm>

#include "measured.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"

namespace symdoctor::rules {
namespace {

constexpr int k_deepest_value = 16;

}  // namespace

std::optional<std::string> look_up(const Knowledge& knowledge, std::string_view table, std::string_view column,
                                   std::string_view key) {
  for (const std::vector<Row>* rows : knowledge.tables(table)) {
    for (const Row& row : *rows) {
      const auto cell = row.cells.find(column);
      if (const std::optional<Captures> captures = fit(row.pattern, key)) {
        const BlankValue captured = [&](std::string_view blank) {
          const Expression expression = expression_of(blank);
          std::optional<std::string> value = captures->at(std::string(expression.name));
          for (const auto& [measured, its_column] : expression.lookups) {
            value = value ? measured_cell(knowledge, measured, its_column, *value) : std::nullopt;
          }
          return value;
        };
        return cell == row.cells.end() ? std::nullopt : fill_blanks(cell->second, captured);
      }
    }
  }
  return is_measured(table) ? measured_cell(knowledge, table, column, key) : std::nullopt;
}

std::optional<std::string> look_up(const Knowledge& knowledge, const Expression& expression,
                                   std::optional<std::string> value) {
  for (const auto& [table, column] : expression.lookups) {
    value = value ? look_up(knowledge, table, column, *value) : std::nullopt;
  }
  return value;
}

// A comparison may take its bound from a blank: `<{floor}`.
std::optional<Captures> RuleEvaluator::fits(std::string_view pattern, std::string_view value) {
  if (!is_constraint(pattern)) {
    return fit(pattern, value);
  }
  const std::optional<std::string> filled = fill(pattern);
  return filled ? fit(*filled, value) : std::nullopt;
}

std::optional<std::size_t> RuleEvaluator::enter(const Guard& match) {
  std::size_t spelled = 0;
  for (const Test& test : match.when.front()) {
    const std::string value = evaluate(test.expression).value_or("");
    std::optional<Captures> captures;
    const auto fitting = std::find_if(test.patterns.begin(), test.patterns.end(), [&](const std::string& pattern) {
      captures = fits(pattern, value);
      return captures.has_value();
    });
    if (fitting == test.patterns.end()) {
      return std::nullopt;
    }
    m_captures.merge(*captures);
    m_values.clear();
    spelled += glob_literal_length(*fitting);
  }
  return allows({.unless = match.unless}) ? std::optional(spelled) : std::nullopt;
}

bool RuleEvaluator::holds(const Condition& condition) {
  return std::all_of(condition.begin(), condition.end(), [this](const Test& test) {
    const std::string value = evaluate(test.expression).value_or("");
    return any_of(test.patterns, [&](const std::string& pattern) { return fits(pattern, value).has_value(); });
  });
}

bool RuleEvaluator::allows(const Guard& guard) {
  const auto one_holds = [this](const std::vector<Condition>& conditions) {
    return any_of(conditions, [this](const Condition& each) { return holds(each); });
  };
  return (guard.when.empty() || one_holds(guard.when)) && !one_holds(guard.unless);
}

std::optional<std::string> RuleEvaluator::named(std::string_view name) {
  if (const auto capture = m_captures.find(name); capture != m_captures.end()) {
    return capture->second;
  }
  if (is_fact(name)) {
    const std::string& value = m_sheet->get(name);
    return value.empty() ? std::nullopt : std::optional(value);
  }
  // The entry is made first, so a value that leads back to itself finds that it has none.
  const auto [entry, is_new] = m_values.emplace(name, std::nullopt);
  if (is_new && m_depth < k_deepest_value) {
    const auto own = m_rule->values.find(name);
    const Phrases* phrases = own != m_rule->values.end() ? &own->second : m_knowledge->value(name);
    ++m_depth;
    entry->second = phrases == nullptr ? std::nullopt : first_of(*phrases);
    --m_depth;
  }
  return entry->second;
}

std::optional<std::string> RuleEvaluator::evaluate(std::string_view text) {
  const Expression expression = expression_of(text);
  return look_up(*m_knowledge, expression, named(expression.name));
}

std::optional<std::string> RuleEvaluator::fill(std::string_view text) {
  return fill_blanks(text, [this](std::string_view blank) { return evaluate(blank); });
}

std::optional<std::string> RuleEvaluator::fill_command(std::string_view text) {
  return fill_blanks(text, [this](std::string_view blank) {
    const std::optional<std::string> value = evaluate(blank);
    return value ? std::optional(shell_word(*value)) : std::nullopt;
  });
}

std::optional<std::string> RuleEvaluator::first_of(const Phrases& phrases) {
  for (const Phrase& phrase : phrases) {
    if (std::optional<std::string> text = allows(phrase.guard) ? fill(phrase.text) : std::nullopt) {
      return text;
    }
  }
  return std::nullopt;
}

std::vector<std::string> RuleEvaluator::all_of(const Phrases& phrases) {
  std::vector<std::string> texts;
  for (const Phrase& phrase : phrases) {
    std::optional<std::string> text = allows(phrase.guard) ? fill(phrase.text) : std::nullopt;
    if (text && !text->empty()) {
      texts.push_back(std::move(*text));
    }
  }
  return texts;
}

}  // namespace symdoctor::rules
