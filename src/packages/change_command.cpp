// A Change, as the line that makes it by hand.

#include <fmt/format.h>

#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/model/start_line.h"
#include "symdoctor/packages/commands.h"

namespace symdoctor::packages {
namespace {

// conda and uv hard-link files into every environment, so the edit goes to a new file.
std::string patchelf(const std::string& path, const std::string& options) {
  return fmt::format("cp -p {0} {1} && patchelf {2} {1} && mv {1} {0}", shell_word(path), shell_word(path + ".new"),
                     options);
}

// `all` is needed for a .pth file, whose lines are one patch each. Empty for the later ones of those.
std::string step_for(const Patch& patch, const std::vector<Patch>& all) {
  std::vector<std::string> parts;
  switch (patch.kind) {
    case Patch::Kind::set_runpath:
      return patchelf(patch.path, "--set-rpath " + shell_word(patch.value));
    case Patch::Kind::set_rpath:
      return patchelf(patch.path, "--force-rpath --set-rpath " + shell_word(patch.value));
    case Patch::Kind::add_needed:
      return patchelf(patch.path, "--add-needed " + shell_word(patch.value));
    case Patch::Kind::clear_execstack:
      return patchelf(patch.path, "--clear-execstack");
    case Patch::Kind::link:
      return shell_command({"ln", "-sfn", "--", patch.value, patch.path});
    case Patch::Kind::stub:
      for (const auto& [name, result] : patch.functions) {
        parts.push_back(fmt::format("long {}(void){{return {};}}", name, result));
      }
      return fmt::format("mkdir -p {} && echo {} | cc -shared -fPIC -x c - -o {}", shell_word(dir_name(patch.path)),
                         shell_word(join(parts, " ")), shell_word(patch.path));
    case Patch::Kind::open_at_start:
      for (const Patch& line : all) {
        if (line.path == patch.path && &line < &patch) {
          return "";
        }
        if (line.path == patch.path) {
          parts.push_back(start_line(line, '"'));
        }
      }
  }
  return fmt::format("printf '%s\\n' {} > {}", shell_command(parts), shell_word(patch.path));
}

}  // namespace

std::string command_of(const Fix& fix, Shell shell) {
  const Change& change = fix.change;
  std::vector<std::string> steps = {fix.command,
                                    change.packages ? spell(change.packages->installer, change.packages->request) : ""};
  for (const Patch& patch : change.patches) {
    steps.push_back(step_for(patch, change.patches));
  }
  steps.push_back(shell_command_for(change.variables, shell));
  std::erase(steps, "");
  return join(steps, " && ");
}

}  // namespace symdoctor::packages
