// sys.path has the working directory, PYTHONPATH and the user site before the environment's own packages.

#include <algorithm>

#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::diagnosis {
namespace {

// The file of the same module in a later folder of the search path.
std::optional<std::string> hidden_copy(const LoadContext& context, const std::string& root, const std::string& below) {
  const std::vector<std::string>& path = context.plan.python->search_path;
  const auto own = std::find(path.begin(), path.end(), root);
  for (auto folder = own == path.end() ? path.begin() : own + 1; folder != path.end(); ++folder) {
    std::string file = join_path(*folder, below);
    if (context.system.files().is_file(file) && context.disk().real_path(*folder) != context.disk().real_path(root)) {
      return file;
    }
  }
  return std::nullopt;
}

// Where the folder comes from, and how to be rid of it. Nothing for the environment's own.
std::optional<std::pair<std::string, Fix>> origin_of(const LoadContext& context, const std::string& root) {
  const loader::Launch& launch = context.system.launch;
  const std::vector<std::string_view> all = split(value_of(launch.environment, "PYTHONPATH"), ":");
  std::vector<std::string> kept(all.begin(), all.end());
  if (std::erase_if(kept, [&](const std::string& entry) { return python::absolute_path(launch, entry) == root; }) > 0) {
    return std::pair(
        "on PYTHONPATH",
        environment_fix("drop-python-path-entry",
                        fmt::format("remove {}{} from PYTHONPATH", root, kept.empty() ? ", the only entry," : ""),
                        {{"PYTHONPATH", kept.empty() ? std::nullopt : std::optional(join(kept, ":"))}}));
  }
  if (root == context.plan.python->user_site) {
    return std::pair("in the user site", environment_fix("ignore-user-site", "make Python ignore the user site",
                                                         {{"PYTHONNOUSERSITE", "1"}}));
  }
  if (root == launch.cwd && !is_in(context.plan.python->search_path, root)) {
    return std::pair("in the working directory",
                     advice("leave-folder", "run Python from another folder, or build this copy in place", "cd /"));
  }
  return std::nullopt;
}

}  // namespace

std::optional<StrayCopy> find_stray_copy(const LoadContext& context, const Problem& problem) {
  std::vector<std::string> paths = {
      problem.culprit.path, problem.provider ? context.path(*problem.provider) : "",
      problem.objects.empty() ? "" : problem.objects.front().path,
      problem.faults.empty() ? "" : context.path(problem.faults.front()->needer.value_or(0))};
  std::optional<StrayCopy> found;
  for (const python::ImportedPackage& package : context.plan.packages) {
    const bool is_folder = base_name(package.file).starts_with("__init__.");
    const std::string place(is_folder ? dir_name(package.file) : package.file);
    const std::string root(dir_name(place));
    const auto origin = origin_of(context, root);
    const std::optional<std::string> hidden =
        origin ? hidden_copy(context, root, package.file.substr(root.size() + (root == "/" ? 0 : 1))) : std::nullopt;
    const bool is_involved =
        any_of(paths, [&](const std::string& path) { return is_under(path, context.disk().real_path(place)); });
    if (!hidden || (found && (found->is_involved || !is_involved))) {
      continue;
    }
    const std::optional<Package>& stray = context.packages.owner(package.file);
    const std::optional<Package>& own = context.packages.owner(*hidden);
    found = {{.title = fmt::format("{} {} hides the environment's own {}",
                                   stray ? name_and_version(*stray) : "a copy of " + package.name, origin->first,
                                   own ? name_and_version(*own) : package.name),
              .explanation = "Python imports the first copy that it finds.",
              .culprit = {place, stray},
              .evidence = {{"imported", place},
                           {.label = "hidden",
                            .subject = std::string(is_folder ? dir_name(*hidden) : *hidden),
                            .is_key = true}},
              .fix = origin->second},
             is_involved};
  }
  return found;
}

}  // namespace symdoctor::diagnosis
