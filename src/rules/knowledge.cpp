#include "knowledge.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "builtin.h"
#include "sections.h"
#include "symdoctor/base/text.h"
#include "syntax.h"

namespace symdoctor::rules {
namespace {

// Judges a match by its first line alone, `fact = "pattern"` or `fact = ["pattern", ...]`, with no TOML parser. Any
// other shape may match.
bool may_match(std::string_view opening, FactSheet& sheet) {
  const std::size_t equals = opening.find(" = ");
  const std::string_view name = opening.substr(0, equals);
  if (equals == std::string_view::npos || !is_fact(name)) {
    return true;
  }
  const std::string& value = sheet.get(name);
  std::string_view rest = opening.substr(equals + 3);
  const bool is_list = rest.starts_with('[');
  rest.remove_prefix(is_list ? 1 : 0);
  do {
    rest.remove_prefix(std::min(rest.find_first_not_of(", \n"), rest.size()));
    if (rest.starts_with(']')) {
      return false;
    }
    const std::size_t close = rest.find('"', 1);
    const std::string_view pattern = rest.substr(1, close - 1);
    if (!rest.starts_with('"') || contains(pattern, "\\") || fit(pattern, value)) {
      return true;
    }
    rest.remove_prefix(close + 1);
  } while (is_list);
  return false;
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
  for (const Definitions* source : knowledge.under(fmt::format("{}.{}", section, name))) {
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
  for (const BuiltinFile& file : builtin_files()) {
    if (!file.is_about_loading()) {
      cut(file.path, file.text);
    }
  }
}

// In a built-in file only headers start a line with `[`. A block runs on through the headers that extend its own.
void Knowledge::cut(std::string_view path, std::string_view text) {
  Block* block = nullptr;
  for (std::size_t at = text.find("\n["); at != std::string_view::npos; at = text.find("\n[", at + 1)) {
    const std::size_t end = text.find('\n', at + 1);
    const std::string_view header = trim(text.substr(at + 1, end - at - 1), "[]");
    if (block == nullptr || !header.starts_with(block->header) ||
        !header.substr(block->header.size()).starts_with('.')) {
      if (block != nullptr) {
        block->text.remove_suffix(text.size() - at);
      }
      block = &m_blocks.emplace_back();
      block->path = path;
      block->header = header;
      block->text = text.substr(at);
    } else if (header == "rule.match") {
      block->openings.push_back(text.substr(end + 1));
    }
  }
}

const Definitions& Knowledge::Block::parsed() const {
  std::call_once(is_parsed, [this] {
    const Result<void> read = read_toml(path, fmt::format("format = 1{}", text),
                                        [this](const TomlTable& top) { read_definitions(top, definitions); });
    if (!read) {
      throw std::logic_error(read.error().message);
    }
  });
  return definitions;
}

std::vector<const Definitions*> Knowledge::under(std::string_view header) const {
  std::vector<const Definitions*> sources;
  sources.reserve(m_user_files.size() + 1);
  for (const Definitions& file : m_user_files) {
    sources.push_back(&file);
  }
  for (const Block& block : m_blocks) {
    if (block.header == header) {
      sources.push_back(&block.parsed());
    }
  }
  return sources;
}

std::vector<const Rule*> Knowledge::rules() const {
  return first_of_each_id(under("rule"));
}

std::vector<const Rule*> Knowledge::rules_opening(const std::function<bool(std::string_view)>& is_wanted) const {
  std::vector<const Definitions*> sources = under("");
  for (const Block& block : m_blocks) {
    if (std::any_of(block.openings.begin(), block.openings.end(), is_wanted)) {
      sources.push_back(&block.parsed());
    }
  }
  return first_of_each_id(sources);
}

std::vector<const Rule*> Knowledge::rules_mentioning(std::string_view word) const {
  return rules_opening(
      [word](std::string_view opening) { return contains(opening.substr(0, opening.find("\n[")), word); });
}

std::vector<const Rule*> Knowledge::rules_near(FactSheet& sheet) const {
  return rules_opening([&sheet](std::string_view opening) { return may_match(opening, sheet); });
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
