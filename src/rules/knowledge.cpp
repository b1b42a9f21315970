#include "knowledge.h"

#include <algorithm>
#include <set>

#include "sections.h"
#include "symdoctor/base/lists.h"
#include "syntax.h"

namespace symdoctor::rules {
namespace {

// Judges a match by its first test alone.
bool may_match(const TomlNode& match, FactSheet& sheet) {
  const TomlNode& test = match.children().front();
  const std::span<const TomlNode> patterns = test.items();
  return !is_fact(test.key) || any_of(patterns, [&](const TomlNode& pattern) {
    return pattern.type != TomlNode::Type::text || fit(pattern.text, sheet.get(test.key));
  });
}

std::vector<const Rule*> first_of_each_id(const std::vector<const Definitions*>& sources) {
  std::vector<const Rule*> rules;
  std::set<std::string_view> ids;
  for (const Definitions* source : sources) {
    for (const Rule& rule : source->rules) {
      if (ids.insert(rule.id).second) {
        rules.push_back(&rule);
      }
    }
  }
  return rules;
}

template <typename T>
std::vector<const T*> all_named(const Knowledge& knowledge, Named<T> Definitions::* member, std::string_view section,
                                std::string_view name) {
  std::vector<const T*> found;
  for (const Definitions* source : knowledge.under(section, name)) {
    if (const auto entry = (source->*member).find(name); entry != (source->*member).end()) {
      found.push_back(&entry->second);
    }
  }
  return found;
}

template <typename T>
const T* first_or_null(const std::vector<const T*>& list) {
  return list.empty() ? nullptr : list.front();
}

}  // namespace

Knowledge::Knowledge(std::vector<Definitions> user_files) : m_user_files(std::move(user_files)) {
  std::reverse(m_user_files.begin(), m_user_files.end());
  const std::vector<std::string_view> sections = definition_keys();
  for (const TomlNode& file : builtin_files()) {
    for (const TomlNode& section : file.children()) {
      for (const TomlNode& item : is_in(sections, section.key) ? section.children() : std::span<const TomlNode>()) {
        Block& block = m_blocks.emplace_back();
        block.section = &section;
        block.item = &item;
      }
    }
  }
}

const Definitions& Knowledge::Block::read() const {
  std::call_once(is_read, [this] {
    const TomlNode alone{.type = section->type, .key = section->key, .first_child = item, .child_count = 1};
    read_builtin({.key = item->key, .first_child = &alone, .child_count = 1},
                 [this](const TomlTable& top) { read_definitions(top, definitions); });
  });
  return definitions;
}

std::vector<const Definitions*> Knowledge::under(std::string_view section, std::string_view name) const {
  std::vector<const Definitions*> sources = mapped(m_user_files, [](const Definitions& file) { return &file; });
  for (const Block& block : m_blocks) {
    if (block.item->key == name && block.section->key == section) {
      sources.push_back(&block.read());
    }
  }
  return sources;
}

std::vector<const Rule*> Knowledge::rules() const {
  return first_of_each_id(under("rule"));
}

std::vector<const Rule*> Knowledge::rules_where(const std::function<bool(const TomlNode&)>& is_wanted) const {
  std::vector<const Definitions*> sources = under("");
  for (const Block& block : m_blocks) {
    const auto matches = block.section->key == "rule" ? block.item->child("match")->items() : std::span<TomlNode>();
    if (any_of(matches, is_wanted)) {
      sources.push_back(&block.read());
    }
  }
  return first_of_each_id(sources);
}

std::vector<const Rule*> Knowledge::rules_testing(std::string_view fact) const {
  return rules_where([fact](const TomlNode& match) { return match.child(fact) != nullptr; });
}

std::vector<const Rule*> Knowledge::rules_near(FactSheet& sheet) const {
  return rules_where([&sheet](const TomlNode& match) { return may_match(match, sheet); });
}

const Phrases* Knowledge::value(std::string_view name) const {
  return first_or_null(all_named(*this, &Definitions::values, "value", name));
}

const FixPlan* Knowledge::fix(std::string_view id) const {
  return first_or_null(all_named(*this, &Definitions::fixes, "fix", id));
}

std::vector<const std::vector<Row>*> Knowledge::tables(std::string_view name) const {
  return all_named(*this, &Definitions::tables, "table", name);
}

}  // namespace symdoctor::rules
