#pragma once

// Reading all the built-in rules would take longer than a whole diagnosis, so each is read when it is first needed.

#include <deque>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "definitions.h"
#include "facts.h"
#include "toml_node.h"

namespace symdoctor::rules {

struct Knowledge {
 public:
  explicit Knowledge(std::vector<Definitions> user_files);

  // The user's files, the last one first, then the built-in blocks of a section, such as "table", with this name.
  [[nodiscard]] std::vector<const Definitions*> under(std::string_view section, std::string_view name = {}) const;

  // Of several with one id, only the first along under().
  [[nodiscard]] std::vector<const Rule*> rules() const;
  // The same, less the built-in ones that do not test this fact.
  [[nodiscard]] std::vector<const Rule*> rules_testing(std::string_view fact) const;
  // The same, less most of those that cannot match.
  [[nodiscard]] std::vector<const Rule*> rules_near(FactSheet& sheet) const;

  [[nodiscard]] const Phrases* value(std::string_view name) const;
  [[nodiscard]] const FixPlan* fix(std::string_view id) const;
  // Each definition of this table: a user's rows come before the built-in ones.
  [[nodiscard]] std::vector<const std::vector<Row>*> tables(std::string_view name) const;

 private:
  // One rule, table, value, fix or component.
  struct Block {
    const TomlNode* section = nullptr;
    const TomlNode* item = nullptr;
    mutable std::once_flag is_read;
    mutable Definitions definitions;

    [[nodiscard]] const Definitions& read() const;
  };

  // The user's rules, and the built-in ones with such a match.
  [[nodiscard]] std::vector<const Rule*> rules_where(const std::function<bool(const TomlNode&)>& is_wanted) const;

  std::vector<Definitions> m_user_files;
  std::deque<Block> m_blocks;
};

}  // namespace symdoctor::rules
