// No file of that name is anywhere that we look.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/records.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Problem absent_interpreter(const LoadContext& context, const FaultGroup& group) {
  const std::string machine = elf::machine_name(context.map.runtime.header);
  const std::optional<std::string> usual = loader::usual_interpreter(context.disk(), context.object(0).file);
  const bool runs_here =
      usual && elf::same_machine(context.disk().elf_file(*usual)->header, context.map.runtime.header);
  Problem problem{.cause = Cause::not_installed,
                  .faults = group.faults,
                  .title = fmt::format("`{}` is a program for {}, and its loader `{}` is not here", context.name(0),
                                       machine, group.first().request),
                  .explanation =
                      "The kernel starts the loader that a program names. When that is absent, the shell says that the "
                      "program itself is not found.",
                  .culprit = context.owned(context.path(0))};
  problem.fallbacks = {
      runs_here
          ? advice("use-system-loader", "start it with this system's loader", shell_command({*usual, context.path(0)}))
          : advice("other-build",
                   fmt::format("get the build for this machine, or install the C library for {}", machine)),
      advice("pass-root", "if it is meant for another system, pass that system's tree as --root")};
  return problem;
}

// A record that lists the file shows that it was installed once.
std::optional<Package> loser_of(const LoadContext& context, const FaultGroup& group) {
  // To read the system's lists takes long, and a machine without a GPU would pay for it at each healthy import.
  if (context.load.open.on_failure == OnFailure::optional &&
      rules::driver_of(context.system.rules, group.first().request)) {
    return std::nullopt;
  }
  for (const loader::Attempt& attempt : loader::trace_search(context.map, group.needer, group.first().request)) {
    OwnedFile file = attempt.outcome == loader::Outcome::absent ? context.owned(attempt.path) : OwnedFile();
    if (file.package && is_in(context.system.records.files_of(*file.package), file.path)) {
      return std::move(file.package);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> not_installed(const LoadContext& context, const FaultGroup& group) {
  if (group.kind != MissKind::library) {
    return std::nullopt;
  }
  if (context.map.objects.size() <= loader::k_interpreter) {
    return absent_interpreter(context, group);
  }
  const std::string& name = group.first().request;
  Problem problem{
      .cause = Cause::not_installed, .faults = group.faults, .title = fmt::format("`{}` is not installed", name)};
  if (const auto opened = contains(name, "/") ? context.system.files().read(name) : files::Contents();
      !opened && opened.error() != std::errc::no_such_file_or_directory) {
    problem.cause = Cause::bad_file;
    problem.title = fmt::format("`{}` cannot be read: {}", name, files::describe(opened.error()));
    problem.explanation = "The file is there, but its file system does not hand it over.";
    problem.fallbacks = {advice("check-file-system", "check the file's permissions, and its disk or mount")};
  } else if (const std::optional<Package> loser = loser_of(context, group)) {
    problem.title = fmt::format("`{}` is missing, although `{}` installed it", base_name(name), loser->name);
    problem.explanation = "Removing another package that shared the file can do that.";
    problem.culprit.package = loser;
    problem.always = ways_to_reinstall(context, loser);
  } else if (contains(name, "/")) {
    problem.title = fmt::format("`{}` does not exist", name);
    problem.explanation =
        "A name with a slash is opened as it stands, from the working directory, and never searched for.";
    problem.fallbacks = {advice("restore-file", "put the library there, or rebuild against one that has a soname")};
  } else {
    problem.explanation = fmt::format(
        "No copy for {} is on the loader's path, near the file that needs it{} or in the usual toolkit directories.",
        elf::machine_name(context.map.runtime.header), context.plan.python ? ", in this environment" : "");
    problem.fallbacks = {advice("find-package", "find the package that has it, and install that",
                                packages::search_command(context.system.files(), name))};
  }
  return problem;
}

}  // namespace symdoctor::diagnosis
