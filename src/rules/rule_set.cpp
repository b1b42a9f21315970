#include "symdoctor/rules/rule_set.h"

#include <mutex>

#include "knowledge.h"
#include "measured.h"
#include "sections.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::rules {
namespace {

bool has_column(const std::vector<const std::vector<Row>*>& tables, std::string_view column) {
  return any_of(tables, [column](const std::vector<Row>* rows) {
    return any_of(*rows, [column](const Row& row) { return row.cells.contains(column); });
  });
}

std::optional<std::string> fault_of(const Mention& mention, const Knowledge& knowledge) {
  if (mention.section == "value" && knowledge.value(mention.name) == nullptr) {
    const std::optional<std::string> near = nearest(mention.name, fact_names());
    return fmt::format("`{}` is not a fact, a capture or a value{}", mention.name,
                       near ? fmt::format("; the nearest fact is `{}`", *near) : "");
  }
  if (mention.section == "fix" && knowledge.fix(mention.name) == nullptr) {
    return fmt::format("there is no `[fix.{}]`", mention.name);
  }
  if (mention.section == "table" && is_measured(mention.name)) {
    return std::nullopt;
  }
  if (mention.section == "table" && knowledge.tables(mention.name).empty()) {
    return fmt::format("there is no `[table.{}]`", mention.name);
  }
  if (mention.section == "table" && !has_column(knowledge.tables(mention.name), mention.column)) {
    return mention.column.empty() ? fmt::format("name a column of the table, as in `{}.COLUMN`", mention.name)
                                  : fmt::format("the table `{}` has no column `{}`", mention.name, mention.column);
  }
  return std::nullopt;
}

}  // namespace

struct RuleSet::Parts {
  std::vector<Definitions> user_files;
  std::optional<Knowledge> knowledge;
  std::once_flag has_knowledge;
  Loading loading;
  std::once_flag has_builtin_loading;
};

RuleSet::RuleSet() : m_parts(std::make_shared<Parts>()) {}

Result<RuleSet> RuleSet::with(const std::vector<RuleFile>& user_files) {
  std::vector<std::string_view> keys = definition_keys();
  append(keys, {"import", "first", "opens", "host", "format"});
  RuleSet rules;
  Parts& parts = *rules.m_parts;
  for (const RuleFile& file : user_files) {
    Definitions& definitions = parts.user_files.emplace_back();
    const Result<void> read = read_toml(file.path, file.text, [&](const TomlTable& top) {
      top.allow_only(keys);
      read_definitions(top, definitions);
      read_loading(top, parts.loading);
    });
    if (!read) {
      return pass_on(read);
    }
    for (Rule& rule : definitions.rules) {
      rule.file = file.path;
    }
  }
  for (std::size_t i = 0; i < user_files.size(); ++i) {
    for (const Mention& mention : parts.user_files[i].mentions) {
      if (const std::optional<std::string> fault = fault_of(mention, rules.knowledge())) {
        return failure("{}:{}: {}", user_files[i].path, mention.line, *fault);
      }
    }
  }
  return rules;
}

const Knowledge& RuleSet::knowledge() const {
  std::call_once(m_parts->has_knowledge, [this] { m_parts->knowledge.emplace(m_parts->user_files); });
  return *m_parts->knowledge;
}

const Loading& RuleSet::loading() const {
  std::call_once(m_parts->has_builtin_loading, [this] {
    for (const TomlNode& file : builtin_files()) {
      read_builtin(file, [this](const TomlTable& top) { read_loading(top, m_parts->loading); });
    }
  });
  return m_parts->loading;
}

}  // namespace symdoctor::rules
