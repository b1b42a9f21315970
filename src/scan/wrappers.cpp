#include "wrappers.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::scan {
namespace {

// Empty for a script that lies among those of others.
std::string home_of(const System& system, const std::string& script) {
  const std::string real = system.disk().real_path(script);
  const std::string_view folder = dir_name(real);
  const std::string home(base_name(folder) == "bin" ? dir_name(folder) : folder);
  return home == "/" || home == "/usr" || home == "/usr/local" ? "" : home;
}

// A script in some folder may be an example or a helper, and what it asks `env` for need not be on this machine.
bool is_used(const System& system, const ScanRoot& scan_root, const target::LaunchPlan& plan) {
  const std::string folder(dir_name(plan.path));
  if (scan_root.is_named) {
    return (folder == scan_root.root || folder == scan_root.root + "/bin") &&
           plan.bad_first_lines.front().command.find('/') != std::string::npos;
  }
  return is_in(fields(value_of(system.launch.environment, "PATH"), ":"), folder);
}

}  // namespace

const Wrappers::Tree* Wrappers::tree_around(const std::string& path) const {
  const Tree* found = nullptr;
  for (const Tree& tree : trees) {
    const bool is_nearer = found == nullptr || tree.folder.size() > found->folder.size() ||
                           (tree.folder == found->folder && !found->library_path);
    found = is_under(path, tree.folder) && is_nearer ? &tree : found;
  }
  return found;
}

Wrappers follow_scripts(const System& system, const target::Target& asked, const ScanRoot& scan_root,
                        const Purposes& purposes, const std::vector<std::string>& scripts) {
  Wrappers wrappers;
  const auto add = [&](target::LaunchPlan plan, bool is_required) {
    const std::string home = plan.wrapper.empty() ? "" : home_of(system, plan.wrapper);
    if (is_in(plan.target.overwritten_variables, "LD_LIBRARY_PATH") && plan.not_followed.empty()) {
      const std::string program_home = home_of(system, plan.launch.executable);
      wrappers.trees.push_back({is_under(system.disk().real_path(plan.launch.executable), home) ? home : program_home,
                                std::string(value_of(plan.launch.environment, "LD_LIBRARY_PATH"))});
    }
    const Bytes script = plan.not_followed.empty() ? Bytes() : system.disk().bytes(plan.wrapper);
    const bool hides_a_path =
        !home.empty() && (contains(script, "LD_LIBRARY_PATH") || contains(script, "--library-path"));
    wrappers.trees.resize(wrappers.trees.size() + (hides_a_path ? 1 : 0), {home, std::nullopt, plan.wrapper});
    const bool starts_its_own = !plan.wrapper.empty() && plan.not_followed.empty() &&
                                is_under(system.disk().real_path(plan.launch.executable), scan_root.root) &&
                                purposes.is_own(system.disk().real_path(plan.launch.executable));
    if (is_required || (plan.bad_first_lines.empty() ? starts_its_own : is_used(system, scan_root, plan))) {
      wrappers.plans.push_back(std::move(plan));
    }
  };
  if (auto plan = scan_root.root == "/" && !system.command.empty()
                      ? target::command_target(system, asked, system.command)
                      : failure("")) {
    add(std::move(*plan), true);
  }
  for (const std::string& script : scripts) {
    const bool is_required = purposes.is_required(script);
    if (auto plan = is_required || purposes.is_own(script)
                        ? target::file_target(system, asked, scan_root.python, script)
                        : failure("")) {
      add(std::move(*plan), is_required);
    }
  }
  return wrappers;
}

}  // namespace symdoctor::scan
