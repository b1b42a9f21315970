#pragma once

// The one place where a package fix is worked out from the disk: from the pins that the installed packages declare,
// then the atlas, then the rules' tables. Each is the smallest change that those allow, and has an upper bound.

#include <optional>
#include <string>
#include <vector>

#include "context.h"

namespace symdoctor::diagnosis {

// A problem in terms of packages, which stands before what its cause says of files.
struct Blame {
  std::string title;
  std::string explanation;
  OwnedFile culprit;
  std::vector<Evidence> evidence;
  Fix fix;  // With no id where the disk does not tell.
};

// For a problem with faults: lost files, an unmet requirement, or a companion for another version of its base.
[[nodiscard]] std::optional<Blame> blame_packages(const LoadContext& context, const Problem& problem);

// Whether a library is missed that the needer's package has lost or a requirement of it should have brought, or
// because its wheel is for another system.
[[nodiscard]] bool is_owed(const LoadContext& context, const Problem& problem);

// For a pin that is not met. Nothing where that would replace a self-built package.
[[nodiscard]] std::optional<Blame> blame_pin(const LoadContext& context, const inventory::Pin& pin);

// For a package that does not fit the installed version of a base such as torch, as its pins, the atlas or the symbols
// that `file` needs show.
[[nodiscard]] std::optional<Blame> blame_companion(const LoadContext& context, const Package& companion,
                                                   const Package& base, const elf::File* file = nullptr);

// For a wheel whose tags do not fit; nothing for any other.
[[nodiscard]] std::optional<Blame> blame_foreign_wheel(const LoadContext& context, const Package& package);

// For a check, which has no more to say than the blame does.
[[nodiscard]] Problem problem_of(Cause cause, Blame blame);

// A copy in the user site, on PYTHONPATH or in the working directory that hides the environment's own. Its fix is not
// yet tried. `is_involved` tells whether the problem lies in that copy.
struct StrayCopy {
  Blame blame;
  bool is_involved = false;
};
[[nodiscard]] std::optional<StrayCopy> find_stray_copy(const LoadContext& context, const Problem& problem);

[[nodiscard]] bool is_base(const LoadContext& context, const Package& package);

// One constraint that meets this one and every installed pin on the package, declared or compiled in; nothing when no
// version can.
[[nodiscard]] std::optional<std::string> within_all_pins(const LoadContext& context, const Package& package,
                                                         const std::string& constraint);

// Installs these with the installer of `beside`, and holds the bases where they are.
[[nodiscard]] Fix install_fix(const LoadContext& context, const Package& beside, std::string summary,
                              std::vector<std::string> specs);

// Writes the files of these packages again, at their versions and from their sources. Empty when none can be.
[[nodiscard]] std::vector<Fix> ways_to_rewrite(const LoadContext& context, std::vector<Package> packages,
                                               bool past_the_cache = false);

// Whether no tag of its wheel fits this Python and this machine.
[[nodiscard]] bool is_foreign_wheel(const LoadContext& context, const Package& package);

}  // namespace symdoctor::diagnosis
