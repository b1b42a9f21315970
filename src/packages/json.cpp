#include "json.h"

#include <nlohmann/json.hpp>

#include "symdoctor/base/lists.h"

namespace symdoctor::packages {
namespace {

using Json = nlohmann::json;

void flatten(const Json& value, const std::string& path, int depth_left,
             std::map<std::string, std::vector<std::string>>& values) {
  if (value.is_primitive() && !value.is_null()) {
    values[path].push_back(value.is_string() ? value.get<std::string>() : value.dump());
  } else if (value.is_structured() && depth_left > 0) {
    values.try_emplace(path);
    for (auto item = value.begin(); item != value.end(); ++item) {
      flatten(*item, value.is_array() ? path : path + (path.empty() ? "" : ".") + item.key(), depth_left - 1, values);
    }
  }
}

}  // namespace

std::optional<JsonFields> JsonFields::parse(std::string_view text) {
  constexpr int k_deepest = 3;
  const Json value = Json::parse(text, nullptr, false);
  if (!value.is_object()) {
    return std::nullopt;
  }
  JsonFields fields;
  flatten(value, "", k_deepest, fields.m_values);
  return fields;
}

std::string JsonFields::one(const std::string& path) const {
  const auto found = m_values.find(path);
  return found == m_values.end() || found->second.empty() ? "" : found->second.front();
}

std::vector<std::string> JsonFields::all(const std::string& path) const {
  const auto found = m_values.find(path);
  return found == m_values.end() ? std::vector<std::string>() : found->second;
}

std::vector<std::string> json_spellings(const std::string& text) {
  std::vector<std::string> spellings;
  for (const bool as_ascii : {false, true}) {
    const std::string quoted = Json(text).dump(-1, ' ', as_ascii, Json::error_handler_t::replace);
    add_once(spellings, quoted.substr(1, quoted.size() - 2));
  }
  return spellings;
}

}  // namespace symdoctor::packages
