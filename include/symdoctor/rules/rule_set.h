#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"

namespace symdoctor::rules {

struct Knowledge;  // Rules, tables and families: what a failure needs.
struct Loading;    // What packages and libraries open by themselves: what a healthy run needs too.

constexpr std::size_t k_largest_rule_file = std::size_t{256} * 1024;

struct RuleFile {
  std::string path;
  std::string text;
};

// The built-in rule files and the user's. The user's are checked at once; each half of the built-in ones is parsed when
// it is first asked for. Cheap to copy, and safe to use from any thread.
class RuleSet {
 public:
  // The built-in rules alone.
  RuleSet();
  // An error reads "FILE:LINE: reason".
  [[nodiscard]] static Result<RuleSet> with(const std::vector<RuleFile>& user_files);

  [[nodiscard]] const Knowledge& knowledge() const;
  [[nodiscard]] const Loading& loading() const;

 private:
  struct Parts;
  std::shared_ptr<Parts> m_parts;
};

}  // namespace symdoctor::rules
