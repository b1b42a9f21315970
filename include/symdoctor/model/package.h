#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include <memory>
#include "symdoctor/model/manager.h"

namespace symdoctor {

struct Requirement {
  std::string name;
  std::string constraint;           // As satisfies() reads it; empty for any version.
  std::string build;                // A glob for conda's build string.
  std::vector<std::string> extras;  // Of the required package.
  bool is_constraint_only = false;  // conda's `constrains`: the package need not be there.
};

using Extras = std::map<std::string, std::vector<Requirement>>;

// As an installer takes it. conda's records write `mkl 2024.*`, and its command line `mkl=2024.*`.
[[nodiscard]] std::string spec_of(const Requirement& requirement);

struct Package {
  Manager manager = Manager::pip;
  std::string name;
  std::string version;
  std::string build;                      // conda's build string.
  std::string channel;                    // conda's channel, by name.
  std::string place;                      // The conda prefix or the site directory; empty for the system's packages.
  std::string source;                     // The folder or URL that it was built from, when not from an index.
  bool is_editable = false;               // It runs from its source folder.
  bool is_self_built = false;             // No index has this build, so an install must never replace it.
  std::vector<Requirement> requirements;  // Those that hold here without an extra.
  std::shared_ptr<const Extras> extras;   // What each extra adds, by its normal name. May be null.
  std::vector<std::string> tags;          // Of its wheel: `cp311-cp311-manylinux_2_28_x86_64`.
  std::string channel_url;                // Set for a conda channel that its name alone would not find.

  [[nodiscard]] bool is_from_python_installer() const { return realm_of(manager) == Realm::python; }
  // Whether no index could give it back.
  [[nodiscard]] bool is_irreplaceable() const { return is_self_built || is_editable; }
};

// As the requirer's own manager reads the requirement.
[[nodiscard]] bool meets(const Package& installed, const Requirement& requirement, Manager of_requirer);

// "mkl 2024.1.0, conda"
[[nodiscard]] std::string describe(const Package& package);

// "mkl 2024.1.0"
[[nodiscard]] std::string name_and_version(const Package& package);

// Lower case, with each run of `-`, `_` and `.` as one `-`: the form in which names compare.
[[nodiscard]] std::string normal_package_name(std::string_view name);
[[nodiscard]] bool is_same_name(std::string_view package, std::string_view other);

// "mkl" of "mkl<2024.1" and of "mkl[extra] @ URL".
[[nodiscard]] std::string_view name_in_spec(std::string_view spec);

struct OwnedFile {
  std::string path;  // The real path; empty when only the package is known.
  std::optional<Package> package;
};

}  // namespace symdoctor
