// Most requirements can be breached without harm. `[table.pins]` lists those without which an import fails.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {

std::vector<Problem> enforced_pin(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const python::ImportedPackage& imported : context.plan.packages) {
    const std::optional<Package>& owner = context.packages.owner(imported.file);
    for (const Requirement& requirement :
         owner ? inventory::known_pins(context.system.rules, *owner, "enforced") : std::vector<Requirement>()) {
      const inventory::Pin pin{*owner, requirement, context.installed(requirement.name)};
      if (!pin.installed || pin.is_met()) {
        continue;
      }
      const Blame unmendable{.title = describe(pin),
                             .culprit = {"", pin.installed},
                             .fix = advice("rebuild", fmt::format("build a {} that fits", requirement.name))};
      Problem& problem =
          problems.emplace_back(problem_of(Cause::unmet_requirement, blame_pin(context, pin).value_or(unmendable)));
      problem.explanation = fmt::format("{} cannot be imported unless it has {}.", owner->name, spec_of(requirement));
      problem.objects = {{imported.file, owner}};
      problem.breaks = broken_import(context, imported);
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
