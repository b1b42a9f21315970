#pragma once

// Facts under the names that rule files use for them.

#include <string>
#include <string_view>
#include <vector>

#include "definitions.h"

namespace symdoctor::rules {

[[nodiscard]] bool is_fact(std::string_view name);
[[nodiscard]] std::vector<std::string> fact_names();

// Works each fact out when it is first asked for. For one thread.
class FactSheet {
 public:
  explicit FactSheet(const Facts& facts) : m_facts(&facts) {}

  [[nodiscard]] const Facts& facts() const { return *m_facts; }
  // Empty when it is unknown.
  [[nodiscard]] const std::string& get(std::string_view name);

 private:
  const Facts* m_facts;
  Named<std::string> m_known;
};

// Whether a working copy of what is missed is installed, and a tried fix already makes the loader take it.
[[nodiscard]] bool has_good_copy(const Facts& facts);

}  // namespace symdoctor::rules
