#include "toml_table.h"

#include <stdexcept>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/rule_set.h"
#include "toml_node.h"

namespace symdoctor::rules {
namespace {

using Type = TomlNode::Type;

constexpr std::int64_t k_format = 1;

void keep_first(TomlFault& fault, std::size_t line, std::string reason) {
  if (fault.reason.empty()) {
    fault = {line, std::move(reason)};
  }
}

const TomlNode* checked(const TomlNode* node, Type type, std::string_view key, std::string_view wanted,
                        TomlFault& fault) {
  if (node != nullptr && node->type != type) {
    keep_first(fault, node->line, fmt::format("`{}` must be {}", key, wanted));
    return nullptr;
  }
  return node;
}

std::span<const TomlNode> items_of(const TomlNode* node) {
  return node == nullptr ? std::span<const TomlNode>() : node->items();
}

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
  std::vector<std::string> names;
  names.reserve(m_node->child_count);
  for (const TomlNode& node : m_node->children()) {
    names.emplace_back(node.key);
  }
  return names;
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

std::string TomlTable::text(std::string_view key) const {
  const TomlNode* node = checked(m_node->child(key), Type::text, key, "a text in quotes", *m_fault);
  return node == nullptr ? std::string() : std::string(node->text);
}

std::vector<std::string> TomlTable::texts(std::string_view key) const {
  std::vector<std::string> values;
  for (const TomlNode& item : items_of(m_node->child(key))) {
    if (checked(&item, Type::text, key, "a text in quotes, or a list of them", *m_fault) != nullptr) {
      values.emplace_back(item.text);
    }
  }
  return values;
}

std::vector<std::string> TomlTable::globs(std::string_view key) const {
  std::vector<std::string> patterns = texts(key);
  for (const TomlNode& item : items_of(m_node->child(key))) {
    if (const std::optional<std::string> fault = glob_fault(item.text)) {
      keep_first(*m_fault, item.line, fmt::format("bad pattern `{:.80}`: {}", item.text, *fault));
    }
  }
  return patterns;
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
  const TomlNode* node = checked(m_node->child(key), Type::flag, key, "true or false", *m_fault);
  return node == nullptr ? std::nullopt : std::optional(node->number != 0);
}

std::optional<std::int64_t> TomlTable::number(std::string_view key) const {
  const TomlNode* node = checked(m_node->child(key), Type::number, key, "a whole number", *m_fault);
  return node == nullptr ? std::nullopt : std::optional(node->number);
}

TomlTable TomlTable::table(std::string_view key) const {
  static const TomlNode empty;
  const TomlNode* node = checked(m_node->child(key), Type::table, key, "a table", *m_fault);
  return {node == nullptr ? empty : *node, *m_fault};
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  std::vector<TomlTable> values;
  for (const TomlNode& item : items_of(m_node->child(key))) {
    if (checked(&item, Type::table, key, "a table, or a list of tables", *m_fault) != nullptr) {
      values.emplace_back(item, *m_fault);
    }
  }
  return values;
}

void TomlTable::each(std::string_view key, const std::function<void(std::string, std::size_t)>& on_text,
                     const std::function<void(const TomlTable&)>& on_table) const {
  for (const TomlNode& item : items_of(m_node->child(key))) {
    if (item.type == Type::table) {
      on_table(TomlTable(item, *m_fault));
    } else if (checked(&item, Type::text, key, "a text, a table or a list of them", *m_fault) != nullptr) {
      on_text(std::string(item.text), item.line);
    }
  }
}

std::size_t TomlTable::line(std::string_view key) const {
  const TomlNode* node = m_node->child(key);
  return (node == nullptr ? m_node : node)->line;
}

void TomlTable::fail(std::string_view key, std::string reason) const {
  keep_first(*m_fault, line(key), std::move(reason));
}

void TomlTable::fail_at(std::size_t line, std::string reason) const {
  keep_first(*m_fault, line, std::move(reason));
}

void read_builtin(const TomlNode& top, const std::function<void(const TomlTable&)>& read) {
  TomlFault fault;
  read(TomlTable(top, fault));
  if (!fault.reason.empty()) {
    throw std::logic_error(fmt::format("{}: {}", top.key, fault.reason));
  }
}

Result<void> read_toml(std::string_view path, std::string_view text,
                       const std::function<void(const TomlTable&)>& read) {
  if (text.size() > k_largest_rule_file) {
    return failure("{}:1: a rule file may have at most {} bytes; split it", path, k_largest_rule_file);
  }
  TomlStore store;
  const tl::expected<TomlNode, TomlFault> document = parse_toml(text, store);
  TomlFault fault = document ? TomlFault() : document.error();
  if (document) {
    const TomlTable top(*document, fault);
    check_format(top);
    if (fault.reason.empty()) {
      read(top);
    }
  }
  if (!fault.reason.empty()) {
    return failure("{}:{}: {}", path, fault.line, fault.reason);
  }
  return {};
}

}  // namespace symdoctor::rules
