#include "symdoctor/rules/rule_set.h"

#include <mutex>
#include <stdexcept>

#include "builtin.h"
#include "sections.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::rules {

struct RuleSet::Parts {
  Loading loading;
  std::once_flag has_builtin_loading;
};

RuleSet::RuleSet() : m_parts(std::make_shared<Parts>()) {}

Result<RuleSet> RuleSet::with(const std::vector<RuleFile>& user_files) {
  RuleSet rules;
  for (const RuleFile& file : user_files) {
    const Result<void> read = read_toml(file.path, file.text, [&](const TomlTable& top) {
      top.allow_only({"format", "import", "first", "opens", "host"});
      read_loading(top, rules.m_parts->loading);
    });
    if (!read) {
      return pass_on(read);
    }
  }
  return rules;
}

const Loading& RuleSet::loading() const {
  std::call_once(m_parts->has_builtin_loading, [this] {
    for (const BuiltinFile& file : builtin_files()) {
      if (file.is_about_loading()) {
        const Result<void> read =
            read_toml(file.path, file.text, [this](const TomlTable& top) { read_loading(top, m_parts->loading); });
        if (!read) {
          throw std::logic_error(read.error().message);
        }
      }
    }
  });
  return m_parts->loading;
}

}  // namespace symdoctor::rules
