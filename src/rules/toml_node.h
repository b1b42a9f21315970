#pragma once

// A parsed TOML document as plain values, so that toml++ is compiled in one file.

#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

namespace symdoctor::rules {

struct TomlNode {
  enum class Type { table, list, text, number, flag, other };

  Type type = Type::table;
  std::size_t line = 1;
  std::string key;
  std::string text;
  std::int64_t number = 0;         // For a flag, 0 or 1.
  std::vector<TomlNode> children;  // In the order of the file.
};

struct TomlFault {
  std::size_t line = 0;
  std::string reason;  // Empty while nothing is wrong.
};

[[nodiscard]] tl::expected<TomlNode, TomlFault> parse_toml(std::string_view text);

}  // namespace symdoctor::rules
