#include "toml_node.h"

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// toml++ 3.3 asserts on some malformed input that it would otherwise report.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

// toml++ bounds the nesting of values, but not of dotted keys, and it recurses on both. A key lies on one line.
constexpr std::size_t k_most_dots_on_a_line = 200;

TomlNode plain(const toml::node& node, TomlStore& store) {
  std::vector<TomlNode> children;
  TomlNode result{.type = TomlNode::Type::other, .line = std::max<std::uint32_t>(node.source().begin.line, 1)};
  if (const toml::table* table = node.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, value] : *table) {
      entries.emplace_back(&key, &value);
    }
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
    result.type = TomlNode::Type::table;
    for (const auto& [key, value] : entries) {
      children.emplace_back(plain(*value, store)).key = store.texts.emplace_back(key->str());
    }
  } else if (const toml::array* list = node.as_array()) {
    result.type = TomlNode::Type::list;
    for (const toml::node& item : *list) {
      children.push_back(plain(item, store));
    }
  } else if (const auto* text = node.as_string()) {
    result.type = TomlNode::Type::text;
    result.text = store.texts.emplace_back(text->get());
  } else if (const auto* number = node.as_integer()) {
    result.type = TomlNode::Type::number;
    result.number = number->get();
  } else if (const auto* flag = node.as_boolean()) {
    result.type = TomlNode::Type::flag;
    result.number = flag->get() ? 1 : 0;
  }
  result.child_count = children.size();
  result.first_child = children.empty() ? nullptr : store.lists.emplace_back(std::move(children)).data();
  return result;
}

}  // namespace

const TomlNode* TomlNode::child(std::string_view name) const {
  const std::span<const TomlNode> all = children();
  return first_where(all, [name](const TomlNode& node) { return node.key == name; });
}

const TomlNode& TomlNode::as(Type needed, std::string_view name, std::string_view wanted) const {
  if (type != needed) {
    throw TomlFault{line, "`" + std::string(name) + "` must be " + std::string(wanted)};
  }
  return *this;
}

TomlNode parse_toml(std::string_view text, TomlStore& store) {
  std::size_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (static_cast<std::size_t>(std::count(line.begin(), line.end(), '.')) > k_most_dots_on_a_line) {
      throw TomlFault{number, "this line has too many dots; break it into several"};
    }
  }
  const toml::parse_result parsed = toml::parse(text);
  if (!parsed) {
    const std::string_view words = parsed.error().description();
    throw TomlFault{std::max<std::size_t>(parsed.error().source().begin.line, 1),
                    lower(words.substr(0, 1)) + std::string(words.substr(1))};
  }
  return plain(parsed.table(), store);
}

}  // namespace symdoctor::rules
