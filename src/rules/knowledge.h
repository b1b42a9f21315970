#pragma once

// Parsing all the built-in rules would take several times as long as a whole diagnosis. So their files are only cut
// into blocks at their top-level headers, and a block is parsed when it is first needed.

#include <deque>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "definitions.h"
#include "facts.h"

namespace symdoctor::rules {

struct Knowledge {
 public:
  explicit Knowledge(std::vector<Definitions> user_files);

  // The user's files, the last one first, then the built-in blocks under this header: "rule", "table.sonames".
  [[nodiscard]] std::vector<const Definitions*> under(std::string_view header) const;
  // Of several with one id, only the first along under().
  [[nodiscard]] std::vector<const Rule*> rules() const;
  // The same, less the built-in ones that do not have this word in a match.
  [[nodiscard]] std::vector<const Rule*> rules_mentioning(std::string_view word) const;
  // The same, less most of those that cannot match.
  [[nodiscard]] std::vector<const Rule*> rules_near(FactSheet& sheet) const;

  [[nodiscard]] const Phrases* value(std::string_view name) const;
  [[nodiscard]] const FixPlan* fix(std::string_view id) const;
  // Each definition of this table: a user's rows come before the built-in ones.
  [[nodiscard]] std::vector<const std::vector<Row>*> tables(std::string_view name) const;

 private:
  struct Block {
    std::string_view path;
    std::string_view header;
    std::string_view text;
    std::vector<std::string_view> openings;  // Of a rule: the text from the first key of each match on.
    mutable std::once_flag is_parsed;
    mutable Definitions definitions;

    [[nodiscard]] const Definitions& parsed() const;
  };

  void cut(std::string_view path, std::string_view text);
  // The user's rules, and the built-in ones with such an opening.
  [[nodiscard]] std::vector<const Rule*> rules_opening(const std::function<bool(std::string_view)>& is_wanted) const;

  std::vector<Definitions> m_user_files;
  std::deque<Block> m_blocks;
};

}  // namespace symdoctor::rules
