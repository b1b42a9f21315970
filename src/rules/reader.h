#pragma once

// Reads the parts that rules, shared fixes and shared values have in common, and notes each name that they use.

#include <string>
#include <string_view>
#include <vector>

#include "definitions.h"
#include "toml_table.h"

namespace symdoctor::rules {

class RuleParser {
 public:
  explicit RuleParser(std::vector<Mention>& mentions) : m_mentions(&mentions) {}

  // Texts with blanks.
  [[nodiscard]] std::string text(const TomlTable& table, std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts(const TomlTable& table, std::string_view key) const;
  [[nodiscard]] Named<std::string> variables(const TomlTable& table, std::string_view key) const;
  [[nodiscard]] Phrases phrases(const TomlTable& table, std::string_view key) const;

  // The keys `when` and `unless`.
  [[nodiscard]] std::vector<Condition> conditions(const TomlTable& table, std::string_view key) const;
  [[nodiscard]] Guard guard(const TomlTable& table) const;
  // Every key is a test, but for `unless`.
  [[nodiscard]] Guard match(const TomlTable& table) const;

  // With an id, it is a shared fix, which has its id in its header.
  [[nodiscard]] FixPlan fix(const TomlTable& table, std::string_view id = {}) const;

 private:
  void note_expression(std::string_view text, std::size_t line) const;
  void note_blanks(std::string_view text, std::size_t line) const;
  void add_tests(const TomlTable& table, const std::string& prefix, Condition& condition) const;
  [[nodiscard]] Recipe recipe(const TomlTable& fix, std::string_view key, Manager manager) const;

  std::vector<Mention>* m_mentions;
};

// The position of the key's value among the words; 0 when the key is absent.
[[nodiscard]] std::size_t one_of(const TomlTable& table, std::string_view key, const std::vector<std::string>& words);

// Lower-case letters, digits and `-`.
[[nodiscard]] bool is_plain_name(std::string_view name);

[[nodiscard]] Example read_example(const TomlTable& table);

}  // namespace symdoctor::rules
