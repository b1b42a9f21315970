#pragma once

// Checked reading of a rule file. A reader takes what it wants and never tests for failure: the first fault is thrown,
// with its line, for read_toml() to return.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/result.h"
#include "toml_node.h"

namespace symdoctor::rules {

class TomlTable {
 public:
  explicit TomlTable(const TomlNode& node) : m_node(&node) {}

  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] bool has_table(std::string_view key) const;
  [[nodiscard]] bool has_flag(std::string_view key) const;
  // In the order of the file.
  [[nodiscard]] std::vector<std::string> keys() const;
  // Any other key is a fault.
  void allow_only(const std::vector<std::string_view>& known) const;
  // Each of these must be there, and not be empty.
  void require(const std::vector<std::string_view>& needed) const;

  // An absent key gives an empty value.
  [[nodiscard]] std::string text(std::string_view key) const;
  // A list of texts; one text stands for a list of one.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> globs(std::string_view key) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const;
  [[nodiscard]] TomlTable table(std::string_view key) const;
  // `[[key]]`; one table stands for a list of one.
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;
  // Unchecked, for a list whose items may be texts or tables.
  [[nodiscard]] std::span<const TomlNode> items(std::string_view key) const;

  // Of the key, or of the table where the key is absent.
  [[nodiscard]] std::size_t line(std::string_view key = {}) const;
  [[noreturn]] void fail(std::string_view key, std::string reason) const;

 private:
  const TomlNode* m_node;
};

// The tests read every built-in file as a user's, so a fault here is a bug.
void read_builtin(const TomlNode& top, const std::function<void(const TomlTable&)>& read);

// Parses the text, checks its `format`, and hands the top level to `read`. An error reads "FILE:LINE: reason".
[[nodiscard]] Result<void> read_toml(std::string_view path, std::string_view text,
                                     const std::function<void(const TomlTable&)>& read);

}  // namespace symdoctor::rules
