#pragma once

// What installed packages ask of each other, and what they have lost. `python` may be null throughout.

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/memo.h"
#include "symdoctor/system/system.h"

namespace symdoctor::inventory {

struct Pin {
  Package requirer;
  Requirement requirement;
  std::optional<Package> installed;

  [[nodiscard]] bool is_met() const {
    return installed ? meets(*installed, requirement, requirer.manager) : requirement.is_constraint_only;
  }
};

// The copy that an import would get, else the conda package of that name.
[[nodiscard]] std::optional<Package> find_installed(const System& system, const python::Interpreter* python,
                                                    std::string_view name);

// Every package of the environment, each under the manager that installed it.
[[nodiscard]] std::vector<Package> all_installed(const System& system, const python::Interpreter* python);

// Those that it declares, with what the extras that it names bring in, and then those that the rules know of.
[[nodiscard]] std::vector<Pin> pins_of(const System& system, const python::Interpreter* python, const Package& package);

// Only what the rules list under a column of `[table.pins]`, for any version of a package.
[[nodiscard]] std::vector<Requirement> known_pins(const rules::RuleSet& rules, const Package& package,
                                                  std::string_view column);

// What all other packages ask of this one.
[[nodiscard]] std::vector<Pin> pins_on(const System& system, const python::Interpreter* python, const Package& package);

// The package, and all that it requires, directly or not.
[[nodiscard]] std::vector<Package> with_requirements(const System& system, const python::Interpreter* python,
                                                     const Package& package);

// "torch 2.5.1 asks for nvidia-nccl-cu12==2.21.5, and 2.14.3 is installed"
[[nodiscard]] std::string describe(const Pin& pin);

// Answers that each target of a scan asks for again. Safe to use from any thread.
class PackageIndex {
 public:
  explicit PackageIndex(const System& system) : m_system(system) {}

  [[nodiscard]] const std::optional<Package>& owner(const std::string& path) const;

  struct Damage {
    std::vector<std::string> lost;    // Recorded libraries that are gone, or are links that lead nowhere.
    std::vector<std::string> shared;  // Those that another package has overwritten, or this one.
  };
  [[nodiscard]] const Damage& damage_of(const Package& package) const;

  // For what a check has read out of a file.
  Memo<std::string> readings;
  Memo<std::vector<Installer>> installers;  // By interpreter.

 private:
  const System& m_system;
  Memo<std::optional<Package>> m_owners;
  Memo<Damage> m_damage;
};

}  // namespace symdoctor::inventory
