#pragma once

// A TOML document as plain values. toml++ is compiled in one file, and the built-in rules are constants of this type.

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::rules {

struct TomlNode {
  enum class Type { table, list, text, number, flag, other };

  Type type = Type::table;
  std::uint32_t line = 1;
  std::string_view key;
  std::string_view text;
  std::int64_t number = 0;  // For a flag, 0 or 1.
  const TomlNode* first_child = nullptr;
  std::size_t child_count = 0;

  // In the order of the file.
  [[nodiscard]] std::span<const TomlNode> children() const { return {first_child, child_count}; }
  [[nodiscard]] const TomlNode* child(std::string_view name) const;
  // The children of a list; anything else stands for a list of one.
  [[nodiscard]] std::span<const TomlNode> items() const { return type == Type::list ? children() : std::span(this, 1); }
  // Itself, or a TomlFault which says what the value of that key must be: "a table".
  [[nodiscard]] const TomlNode& as(Type needed, std::string_view name, std::string_view wanted) const;
};

// What the nodes of a parsed document point into.
struct TomlStore {
  std::deque<std::string> texts;
  std::deque<std::vector<TomlNode>> lists;
};

// Thrown at the first thing that is wrong with a file.
struct TomlFault {
  std::size_t line = 0;
  std::string reason;
};

[[nodiscard]] TomlNode parse_toml(std::string_view text, TomlStore& store);

// Each has its path below src/rules/builtin as its key. cmake/index_rules.py writes the definition.
[[nodiscard]] std::span<const TomlNode> builtin_files();

}  // namespace symdoctor::rules
