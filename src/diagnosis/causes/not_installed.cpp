// No file of that name is anywhere that we look.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/records.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Account absent_interpreter(const Scene& scene, const Complaint& complaint) {
  const std::string machine = elf::machine_name(scene.map.runtime.header);
  const std::optional<std::string> usual = loader::usual_interpreter(scene.disk(), scene.object(0).file);
  const bool runs_here = usual && elf::same_machine(scene.disk().elf_file(*usual)->header, scene.map.runtime.header);
  Account account{.cause = Cause::not_installed,
                  .faults = complaint.faults,
                  .title = fmt::format("`{}` is a program for {}, and its loader `{}` is not here", scene.name(0),
                                       machine, complaint.first().request),
                  .explanation =
                      "The kernel starts the loader that a program names. When that is absent, the shell says that the "
                      "program itself is not found.",
                  .culprit = scene.owned(scene.path(0))};
  account.fallbacks = {
      runs_here
          ? advice("use-system-loader", "start it with this system's loader", shell_command({*usual, scene.path(0)}))
          : advice("other-build",
                   fmt::format("get the build for this machine, or install the C library for {}", machine)),
      advice("pass-root", "if it is meant for another system, pass that system's tree as --root")};
  return account;
}

// A record that lists the file shows that it was installed once.
std::optional<Package> loser_of(const Scene& scene, const Complaint& complaint) {
  for (const loader::Attempt& attempt : loader::trace_search(scene.map, complaint.needer, complaint.first().request)) {
    OwnedFile file = attempt.outcome == loader::Outcome::absent ? scene.owned(attempt.path) : OwnedFile();
    if (file.package && is_in(scene.request.records.files_of(*file.package), file.path)) {
      return std::move(file.package);
    }
  }
  return std::nullopt;
}

// An install with --no-deps leaves these out. conda's records do not tell needs from mere constraints.
void add_absent_requirements(const Scene& scene, const Complaint& complaint, Account& account) {
  constexpr std::size_t k_shown = 3;
  const std::optional<Package> requirer = scene.package(complaint.needer);
  if (!requirer || !scene.target.python || !requirer->is_from_python_installer()) {
    return;
  }
  const std::string hint =
      lower(library_stem(complaint.first().request)).substr(complaint.first().request.starts_with("lib") ? 3 : 0);
  for (const Requirement& requirement : requirer->requirements) {
    if (!scene.installed(requirement.name) && contains(lower(requirement.name), hint) &&
        account.evidence.size() < k_shown) {
      account.evidence.push_back(breach_row({*requirer, requirement}));
      append(account.always, ways_to_meet(scene, *requirer, requirement));
    }
  }
}

}  // namespace

std::optional<Account> not_installed(const Scene& scene, const Complaint& complaint) {
  if (complaint.kind != MissKind::library) {
    return std::nullopt;
  }
  if (scene.map.objects.size() <= loader::k_interpreter) {
    return absent_interpreter(scene, complaint);
  }
  const std::string& name = complaint.first().request;
  Account account{
      .cause = Cause::not_installed, .faults = complaint.faults, .title = fmt::format("`{}` is not installed", name)};
  if (const std::optional<Package> loser = loser_of(scene, complaint)) {
    account.title = fmt::format("`{}` is gone, though `{}` installed it", base_name(name), loser->name);
    account.explanation = "Removing another package that shared the file can do that.";
    account.culprit.package = loser;
    account.always = ways_to_reinstall(scene, loser);
  } else if (contains(name, "/")) {
    account.title = fmt::format("`{}` does not exist", name);
    account.explanation =
        "A name with a slash is opened as it stands, from the working directory, and never searched for.";
    account.fallbacks = {advice("restore-file", "put the library there, or rebuild against one that has a soname")};
  } else {
    account.explanation = fmt::format(
        "No copy for {} is on the loader's path, near the file that needs it{} or in the usual toolkit directories.",
        elf::machine_name(scene.map.runtime.header), scene.target.python ? ", in this environment" : "");
    account.fallbacks = {advice("find-package", "find the package that has it, and install that",
                                packages::search_command(scene.request.files(), name))};
    add_absent_requirements(scene, complaint, account);
  }
  return account;
}

}  // namespace symdoctor::diagnosis
