#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::packages {

// A small JSON object with each value as text, under its dotted path: "dir_info.editable" is "true". The items of an
// array share its path, and an object is there with no value.
class JsonFields {
 public:
  // Nothing unless the text is one whole object.
  [[nodiscard]] static std::optional<JsonFields> parse(std::string_view text);

  [[nodiscard]] bool has(const std::string& path) const { return m_values.contains(path); }
  [[nodiscard]] std::string one(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& path) const;

 private:
  std::map<std::string, std::vector<std::string>> m_values;
};

// The ways in which a writer may have spelled this string, without the quotes.
[[nodiscard]] std::vector<std::string> json_spellings(const std::string& text);

}  // namespace symdoctor::packages
