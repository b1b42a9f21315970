// A package whose compiled half is a top-level module of its own, as cffi's is. A stray copy of the Python half alone
// then gets the compiled half of the environment, which is of another version.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::diagnosis {

std::vector<Problem> split_package(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const python::ImportedPackage& imported : context.plan.packages) {
    const python::Interpreter& python = *context.plan.python;
    const std::string root(dir_name(dir_name(imported.file)));
    const bool is_stray = imported.file.ends_with("/__init__.py") && !is_in(python.site_folders, root);
    for (const std::string& site : is_stray ? python.site_folders : std::vector<std::string>()) {
      const std::string hidden = fmt::format("{}/{}/__init__.py", site, imported.name);
      const std::optional<Package> own =
          context.system.files().is_file(hidden) ? context.packages.owner(hidden) : std::nullopt;
      const std::vector<std::string> libraries =
          own ? context.system.records.files_of(*own, ".so") : std::vector<std::string>();
      const std::string* half = first_where(libraries, [&](const std::string& path) {
        const std::string_view name = base_name(path);
        const std::optional<python::Module> found = python::find_module(python, name.substr(0, name.find('.')));
        return found && found->kind == python::Module::Kind::extension && context.disk().real_path(found->file) == path;
      });
      const std::string version = half != nullptr ? python::assigned_version(python, imported.file, "__version__") : "";
      if (!version.empty() && compare_versions(version, release_of(own->version)) != 0) {
        problems.push_back({.cause = Cause::mixed_releases,
                            .title = fmt::format("{} {} is imported with the compiled half of {}", imported.name,
                                                 version, name_and_version(*own)),
                            .explanation = "The two halves work only with their own version.",
                            .evidence = {{"compiled", *half, describe(*own)}},
                            .culprit = {imported.file},
                            .verdict = Verdict::fails_later,
                            .objects = {{*half, own}},
                            .breaks = broken_import(context, imported)});
      }
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
