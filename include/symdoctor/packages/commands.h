#pragma once

#include <string>
#include <vector>

#include "symdoctor/files/file_system.h"
#include "symdoctor/model/environment.h"
#include "symdoctor/model/fix.h"
#include "symdoctor/model/package.h"

namespace symdoctor::packages {

// The runs of an installer that make a change, in their order, and the words of one.
[[nodiscard]] std::vector<PackageChange> steps_of(const PackageChange& change);
[[nodiscard]] std::vector<std::string> words_of(const PackageChange& step);

// All of that as one line that is safe to paste.
[[nodiscard]] std::string spell(const Installer& installer, const PackageRequest& order);

// What to type for a fix: the command of its change, or else its own. Empty when there is nothing to type.
[[nodiscard]] std::string command_of(const Fix& fix, Shell shell = Shell::posix);

// `torch==2.9.1` or `mkl<2024`. Whatever else an installer is given, it takes as an option, fetches or builds.
[[nodiscard]] bool names_a_release(std::string_view spec);
// Why `fix --install` leaves this fix to the user, as far as the fix itself tells; empty when it does not.
[[nodiscard]] std::string obstacle_to_installing(const Fix& fix);

// What people call the manager, and rule files too: "apt" for dpkg.
[[nodiscard]] std::string_view tool_name(Manager manager);
// The command that names the system's package with this library; empty when the system's manager is unknown.
[[nodiscard]] std::string search_command(const files::FileSystem& files, const std::string& library);

// What is known of a Python or conda environment when its installers are looked for.
struct InstallContext {
  std::string python;  // May be empty.
  std::string prefix;
  std::string stdlib;  // Where EXTERNALLY-MANAGED would be.
  std::string user_site;
  Environment environment;
  bool is_root = false;
  std::string cwd;
};

// The managers that can install here, the environment's own first: conda in a conda prefix, then pip or uv, then the
// system's.
[[nodiscard]] std::vector<Installer> installers_at(const files::FileSystem& files, const InstallContext& where);

// The one that can change this package, where it lies. That may be in another environment.
[[nodiscard]] Installer installer_of(const files::FileSystem& files, const InstallContext& where,
                                     const Package& package);

}  // namespace symdoctor::packages
