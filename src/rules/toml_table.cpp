#include "toml_table.h"

#include <stdexcept>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {
namespace {

using Type = TomlNode::Type;

constexpr std::int64_t k_format = 1;

void check_format(const TomlTable& top) {
  const std::optional<std::int64_t> format = top.number("format");
  if (!format || *format < 1) {
    top.fail("format", fmt::format("a rule file must start with `format = {}`", k_format));
  } else if (*format > k_format) {
    top.fail("format", fmt::format("format {} needs a newer symdoctor; this one reads format {}", *format, k_format));
  }
}

}  // namespace

bool TomlTable::has(std::string_view key) const {
  return m_node->child(key) != nullptr;
}

bool TomlTable::has_table(std::string_view key) const {
  return has(key) && m_node->child(key)->type == Type::table;
}

bool TomlTable::has_flag(std::string_view key) const {
  return has(key) && m_node->child(key)->type == Type::flag;
}

std::vector<std::string> TomlTable::keys() const {
  return mapped<std::string>(m_node->children(), &TomlNode::key);
}

void TomlTable::allow_only(const std::vector<std::string_view>& known) const {
  const std::span<const TomlNode> all = m_node->children();
  const TomlNode* stray = first_where(all, [&](const TomlNode& node) { return !is_in(known, node.key); });
  if (stray != nullptr) {
    const std::vector<std::string> names(known.begin(), known.end());
    const std::optional<std::string> near = nearest(stray->key, names);
    fail(stray->key, near ? fmt::format("unknown key `{}`; the nearest is `{}`", stray->key, *near)
                          : fmt::format("unknown key `{}`; the keys here are {}", stray->key, join(names, ", ")));
  }
}

void TomlTable::require(const std::vector<std::string_view>& needed) const {
  for (const std::string_view key : needed) {
    const TomlNode* node = m_node->child(key);
    if (node == nullptr) {
      fail(key, fmt::format("`{}` is missing", key));
    } else if ((node->type == Type::text && node->text.empty()) ||
               ((node->type == Type::list || node->type == Type::table) && node->child_count == 0)) {
      fail(key, fmt::format("`{}` is empty", key));
    }
  }
}

std::span<const TomlNode> TomlTable::items(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return node == nullptr ? std::span<const TomlNode>() : node->items();
}

std::string TomlTable::text(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return std::string(node == nullptr ? "" : node->as(Type::text, key, "a text in quotes").text);
}

std::vector<std::string> TomlTable::texts(std::string_view key) const {
  return mapped<std::string>(items(key), [key](const TomlNode& item) {
    return item.as(Type::text, key, "a text in quotes, or a list of them").text;
  });
}

std::vector<std::string> TomlTable::globs(std::string_view key) const {
  std::vector<std::string> patterns = texts(key);
  for (const TomlNode& item : items(key)) {
    if (const std::optional<std::string> fault = glob_fault(item.text)) {
      throw TomlFault{item.line, fmt::format("bad pattern `{:.80}`: {}", item.text, *fault)};
    }
  }
  return patterns;
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return node == nullptr ? std::nullopt : std::optional(node->as(Type::flag, key, "true or false").number != 0);
}

std::optional<std::int64_t> TomlTable::number(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return node == nullptr ? std::nullopt : std::optional(node->as(Type::number, key, "a whole number").number);
}

TomlTable TomlTable::table(std::string_view key) const {
  static const TomlNode empty;
  const TomlNode* node = m_node->child(key);
  return TomlTable(node == nullptr ? empty : node->as(Type::table, key, "a table"));
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  return mapped(items(key), [key](const TomlNode& item) {
    return TomlTable(item.as(Type::table, key, "a table, or a list of tables"));
  });
}

std::size_t TomlTable::line(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return (node == nullptr ? m_node : node)->line;
}

void TomlTable::fail(std::string_view key, std::string reason) const {
  throw TomlFault{line(key), std::move(reason)};
}

void read_builtin(const TomlNode& top, const std::function<void(const TomlTable&)>& read) {
  try {
    read(TomlTable(top));
  } catch (const TomlFault& fault) {
    throw std::logic_error(fmt::format("{}: {}", top.key, fault.reason));
  }
}

Result<void> read_toml(std::string_view path, std::string_view text,
                       const std::function<void(const TomlTable&)>& read) {
  if (text.size() > k_largest_rule_file) {
    return failure("{}:1: a rule file may have at most {} bytes; split it", path, k_largest_rule_file);
  }
  try {
    TomlStore store;
    const TomlNode top = parse_toml(text, store);
    check_format(TomlTable(top));
    read(TomlTable(top));
    return {};
  } catch (const TomlFault& fault) {
    return failure("{}:{}: {}", path, fault.line, fault.reason);
  }
}

}  // namespace symdoctor::rules
