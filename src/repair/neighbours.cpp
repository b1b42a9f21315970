#include "neighbours.h"

#include "symdoctor/base/path.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/scan/scan.h"

namespace symdoctor::repair {
namespace {

// Modules by name, and files by path.
Result<std::set<std::string>> failing_in(const System& system, const target::Target& asked,
                                         const std::vector<std::string>& paths) {
  return scan::scan(system, asked, {.paths = paths}).map([](const Scan& scan) {
    std::set<std::string> names;
    for (const TargetReport& target : scan.report.targets) {
      if (target.verdict > Verdict::unknown) {
        names.insert(target.module.empty() ? target.path : target.module);
      }
    }
    return names;
  });
}

}  // namespace

std::vector<std::string> Neighbours::broken_on(const System& system) {
  const std::string& prefix = m_before.location.prefix;
  if (prefix.empty() || !python::is_environment(system.files(), prefix)) {
    return {};
  }
  const auto failing = [&](const System& one) {
    return failing_in(one, {}, {prefix}).value_or(std::set<std::string>());
  };
  const std::set<std::string> after = failing(system);
  if (!m_failed_before && !after.empty()) {
    m_failed_before = failing(m_before.system);
  }
  const Python python = m_before.system.python_at(prefix, "").value_or(nullptr);
  std::vector<std::string> broken;
  for (const std::string& name : after) {
    const bool was_there =
        name.starts_with('/') ? m_before.system.files().is_file(name) : python && python::find_module(*python, name);
    if (was_there && m_failed_before && !m_failed_before->contains(name)) {
      broken.emplace_back(base_name(name));
    }
  }
  return broken;
}

Result<std::vector<std::string>> broken_targets(const System& system, const target::Target& asked) {
  return failing_in(system, asked, {}).map([](const std::set<std::string>& names) {
    return std::vector(names.begin(), names.end());
  });
}

}  // namespace symdoctor::repair
