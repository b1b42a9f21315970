#pragma once

// An import rule, applied to the package that is installed.

#include <string>
#include <vector>

#include "symdoctor/loader/launch.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::python {

class InstalledRule {
 public:
  InstalledRule(const Interpreter& python, const rules::ImportRule& rule, const Module& module);

  [[nodiscard]] bool holds(const rules::When& when) const;
  // What a step imports, and what it opens. Each is empty for the other kinds of step.
  [[nodiscard]] std::vector<std::string> modules_of(const rules::ImportStep& step) const;
  [[nodiscard]] std::vector<loader::Open> opens_of(const rules::ImportStep& step) const;

 private:
  [[nodiscard]] bool is_release(const std::optional<std::string>& releases) const;
  [[nodiscard]] std::string filled(std::string_view text) const;
  [[nodiscard]] std::vector<std::string> texts_that_hold(const std::vector<rules::ConditionalText>& texts) const;
  [[nodiscard]] std::vector<std::string> matches(const std::string& pattern) const;
  [[nodiscard]] std::optional<std::string> locate(const rules::Companion& library,
                                                  const std::vector<std::string>& folders) const;
  void add_companions(const rules::Companions& companions, loader::Open& open) const;

  const Interpreter& m_python;
  const Module& m_module;
  std::string m_folder;
  std::string m_release;  // Empty when unknown.
  Environment m_values;
};

}  // namespace symdoctor::python
