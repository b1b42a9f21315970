#pragma once

// A package change, tried by the environment's own installer in a scratch folder. The environment is only read.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/process/descriptor.h"
#include "symdoctor/system/system.h"

namespace symdoctor::install {

// A folder that goes away with this object. One that a killed run has left is removed by the next.
class Scratch {
 public:
  explicit Scratch(Environment environment) : m_environment(std::move(environment)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // A new and empty one within it.
  [[nodiscard]] Result<std::string> new_folder();

 private:
  Environment m_environment;
  std::string m_path;
  process::Descriptor m_lock;
  int m_count = 0;
};

struct Refusal {
  std::string reason;
  bool is_final = false;  // No other request would fare better: there is no network, or no installer.
};

using Staged = tl::expected<std::shared_ptr<const Staging>, Refusal>;

// `system` may have other stagings laid over it. pip and uv are held to the `constraints`.
[[nodiscard]] Staged stage(const System& system, const PackageChange& change, Scratch& scratch,
                           const std::vector<std::string>& constraints = {});

// Runs the installer on the environment itself, with its progress in view.
[[nodiscard]] Result<void> carry_out(const System& system, const Staging& staging);

// Why symdoctor leaves this change to the user; empty when it can make it in the environment at this real path.
[[nodiscard]] std::string obstacle_to(const System& system, const Fix& fix, const std::string& prefix);

// --with: the machine as it would be after an install of the specs, and what that install would change.
struct WhatIf {
  System system;
  std::vector<PackageMove> moves;
};
[[nodiscard]] Result<WhatIf> what_if(const System& system, const python::Interpreter& python,
                                     const std::vector<std::string>& specs, Scratch& scratch);

}  // namespace symdoctor::install
