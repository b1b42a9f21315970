// A wheel for another Python or system, among those that an import uses or that they require. Many packages import
// their compiled part only when it is first used.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {

std::vector<Problem> foreign_wheel(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const python::ImportedPackage& imported :
       context.plan.failed_imports.empty() ? context.plan.packages : std::vector<python::ImportedPackage>()) {
    const std::optional<Package>& owner = context.packages.owner(imported.file);
    for (const inventory::Pin& pin : owner&& imported.name == context.plan.module
                                         ? inventory::pins_of(context.system, context.plan.python.get(), *owner)
                                         : std::vector<inventory::Pin>()) {
      if (std::optional<Blame> blame = pin.installed ? blame_foreign_wheel(context, *pin.installed) : std::nullopt) {
        problems.push_back(problem_of(Cause::wrong_interpreter, std::move(*blame)));
        problems.back().verdict = Verdict::fails_later;
        problems.back().objects = {{imported.file, owner}};
        problems.back().breaks = broken_import(context, imported);
      }
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
