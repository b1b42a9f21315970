#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/loader/launch.h"
#include "symdoctor/model/finding.h"
#include "symdoctor/packages/records.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::target {

// One --open, --open-global or --import, or a library that the process of --pid has mapped.
struct Step {
  enum class Kind { open, open_global, import, mapped };
  Kind kind = Kind::open;
  std::string name;
};

// The machine and the options: all that a command knows before it is given a target.
struct Request {
  loader::Launch launch;  // Without an executable or opens. Its environment is whole: PATH and HOME are there too.
  packages::Records records;
  rules::RuleSet rules;
  std::string root;                 // As given; the launch's disk is already rooted.
  std::optional<std::string> host;  // Empty for `--host none`.
  std::string python;
  std::vector<Step> before;
  std::string running_program;  // That of --pid.
  // What --pid has to say, whatever the target.
  std::vector<std::string> assumptions;
  std::vector<Finding> findings;

  [[nodiscard]] const loader::Disk& disk() const { return *launch.disk; }
  [[nodiscard]] const files::FileSystem& files() const { return launch.disk->files(); }
  [[nodiscard]] OwnedFile owned(const std::string& path) const {
    const std::string real = disk().real_path(path);
    return {real, records.owner(real)};
  }
};

}  // namespace symdoctor::target
