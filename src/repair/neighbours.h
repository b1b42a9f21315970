#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "subject.h"

namespace symdoctor::repair {

// All else that loads in the subject's environment, which a repair must leave working.
class Neighbours {
 public:
  explicit Neighbours(const Subject& subject) : m_before(subject) {}

  // The modules and programs that did not fail before, and do on this System.
  [[nodiscard]] std::vector<std::string> broken_on(const System& system);

 private:
  const Subject& m_before;
  std::optional<std::set<std::string>> m_failed_before;
};

}  // namespace symdoctor::repair
