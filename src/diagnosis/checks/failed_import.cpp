// Imports that fail before the loader is ever asked.

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/modules.h"

namespace symdoctor::diagnosis {
namespace {

using Action = PackageRequest::Action;

Installer installer_here(const LoadContext& context, const Package& package) {
  return packages::installer_of(context.system.files(), context.system.install_context(context.plan.python.get()),
                                package);
}

Fix reinstall_for_this_python(const LoadContext& context, Package package) {
  const python::Interpreter& python = *context.plan.python;
  // The package may lie in a folder of another interpreter's, which is the very fault. This one must do the work.
  if (package.is_from_python_installer() && !is_in(python.site_folders, package.place) &&
      !python.site_folders.empty()) {
    package.place = python.site_folders.back();
  }
  if (const std::vector<Fix> fixes = ways_to_rewrite(context, {package}); !fixes.empty()) {
    return fixes.front();
  }
  Fix fix =
      advice("rebuild", fmt::format("rebuild {} for Python {}", package.name, python.version), "", FixKind::rebuild);
  if (!package.source.empty()) {
    fix.change.packages = {
        installer_here(context, package),
        {Action::rebuild, {package.source}, true, std::vector<std::string>(package.is_editable ? 1 : 0, "-e")}};
  }
  return fix;
}

void explain_foreign_file(const LoadContext& context, const python::MissingModule& missing, Problem& problem) {
  const python::Interpreter& python = *context.plan.python;
  const std::string_view tag = python::tag_of(missing.foreign_file);
  const std::string ours = python.version + (python.is_free_threaded ? "t" : "");
  const std::string theirs = python::version_of_tag(tag);
  problem.cause = Cause::wrong_interpreter;
  problem.severity = missing.is_fatal ? Severity::error : Severity::warning;
  problem.title =
      theirs.empty() || theirs == ours
          ? fmt::format("`{}` was built for {}, and this Python is {}", missing.module, tag,
                        python::tag_of(python.extension_suffixes[0]))
          : fmt::format("`{}` was built for Python {}, and this is Python {}", missing.module, theirs, ours);
  problem.explanation = fmt::format(
      "Python imports only the extension modules whose file names carry its own tag, so it does not see this one.{}",
      missing.is_fatal ? "" : " The import goes on without it.");
  problem.culprit = context.system.owned(missing.foreign_file);
  problem.evidence = {
      {"found", missing.foreign_file, problem.culprit.package ? describe(*problem.culprit.package) : ""},
      {"python", python.executable, fmt::format("imports *{}", python.extension_suffixes[0])}};
  problem.avoid = {"Do not rename the file: its code is for the other Python, and may crash this one."};

  const std::string root = python::position_of(python, missing.foreign_file).root;
  const std::vector<std::string_view> all = split(value_of(context.system.launch.environment, "PYTHONPATH"), ":");
  std::vector<std::string> kept(all.begin(), all.end());
  if (std::erase_if(kept, [&](const std::string& entry) {
        return python::absolute_path(context.system.launch, entry) == root;
      }) > 0) {
    problem.trials = {environment_fix("drop-python-path-entry", fmt::format("remove {} from PYTHONPATH", root),
                                      {{"PYTHONPATH", kept.empty() ? std::nullopt : std::optional(join(kept, ":"))}})};
    problem.fallbacks = problem.trials;
    problem.fallbacks.front().summary += ", and install the package here";
  } else {
    problem.always = {problem.culprit.package ? reinstall_for_this_python(context, *problem.culprit.package)
                                              : advice("rebuild", fmt::format("rebuild it with {}", python.executable),
                                                       "", FixKind::rebuild)};
  }
}

void explain_left_out(const LoadContext& context, const std::string& module, Problem& problem) {
  problem.title = fmt::format("this Python lacks the standard library's module `{}`", module);
  problem.explanation =
      "Python's build leaves a module out when the headers of the library that it wraps are not installed. Some "
      "distributions also ship such a module as a package of its own. No installer of Python packages supplies it.";
  problem.culprit = context.system.owned(context.plan.python->executable);
  problem.evidence = {{"not in", join_path(context.plan.python->stdlib, "lib-dynload"), ""}};
  const std::optional<Package>& package = problem.culprit.package;
  problem.always = {!package ? advice("rebuild-python",
                                      "install that library's development package, then build Python again", "",
                                      FixKind::rebuild)
                    : package->manager == Manager::conda
                        ? reinstall_for_this_python(context, *package)
                        : advice("install", fmt::format("install the system's package that has `{}`", module))};
}

void explain_absent_requirement(const LoadContext& context, const target::FailedImport& failed,
                                const OwnedFile& importer, Problem& problem) {
  const bool is_staged = context.system.staged != nullptr;
  problem.severity = is_staged ? Severity::warning : Severity::error;
  problem.title =
      fmt::format("`{}` needs `{}`, which is not installed", importer.package->name, failed.requirement.name);
  problem.explanation =
      is_staged
          ? "An installer would bring it. Until it is there, what the wheel loads after it goes unchecked."
          : fmt::format("The package requires it, and imports `{}`, which is nowhere on this interpreter's sys.path.",
                        failed.missing.module);
  problem.verdict = Verdict::unknown;
  if (const std::optional<Blame> blame = blame_pin(context, {*importer.package, failed.requirement})) {
    problem.always = {blame->fix};
  }
}

}  // namespace

std::vector<Problem> failed_import(const LoadContext& context) {
  using Proof = target::FailedImport::Proof;
  std::vector<Problem> problems;
  for (const target::FailedImport& failed : context.plan.failed_imports) {
    const python::MissingModule& missing = failed.missing;
    const OwnedFile importer = missing.importer.empty() ? OwnedFile() : context.system.owned(missing.importer);
    Problem& problem = problems.emplace_back(Problem{.cause = Cause::not_installed});
    if (failed.proof == Proof::foreign_file) {
      explain_foreign_file(context, missing, problem);
    } else if (failed.proof == Proof::left_out) {
      explain_left_out(context, missing.module, problem);
    } else if (failed.proof == Proof::absent_requirement) {
      explain_absent_requirement(context, failed, importer, problem);
    } else if (failed.proof == Proof::hidden) {
      problem = {.cause = Cause::shadowed,
                 .title = fmt::format("this copy of `{}` lacks its compiled module `{}`",
                                      missing.module.substr(0, missing.module.find('.')), missing.module),
                 .explanation = "Another copy, later on sys.path, has it.",
                 .evidence = {{"hidden", failed.lost.path}},
                 .culprit = importer};
    } else {
      problem = {.cause = Cause::clobbered,
                 .title = fmt::format("the file of the module `{}` is gone", missing.module),
                 .explanation = "Its package installed it, and the import cannot do without it.",
                 .evidence = {{"gone", failed.lost.path, describe(*failed.lost.package)}},
                 .culprit = failed.lost,
                 .always = {reinstall_for_this_python(context, *failed.lost.package)}};
    }
    problem.objects = {missing.importer.empty() ? problem.culprit : importer};
    problem.breaks = {context.plan.module.empty() ? missing.module : context.plan.module};
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
