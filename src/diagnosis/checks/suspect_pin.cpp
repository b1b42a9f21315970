// Most working environments breach some pin. But beside an import that is known to fail, it is the first suspect.

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {

std::vector<Problem> suspect_pins(const LoadContext& context) {
  const python::ImportedPackage* imported =
      first_where(context.plan.packages, [&](const auto& one) { return one.name == context.plan.module; });
  const std::optional<Package> owner = context.packages.owner(imported != nullptr ? imported->file : context.plan.path);
  std::vector<Problem> problems;
  std::vector<inventory::Pin> pins;
  if (owner) {
    pins = inventory::pins_of(context.system, context.plan.python.get(), *owner);
    append(pins, inventory::pins_on(context.system, context.plan.python.get(), *owner));
  }
  for (const inventory::Pin& pin : pins) {
    if (std::optional<Blame> blame = pin.installed && !pin.is_met() ? blame_pin(context, pin) : std::nullopt) {
      Problem& problem = problems.emplace_back(problem_of(Cause::unmet_requirement, std::move(*blame)));
      problem.confidence = pin.requirer.name == owner->name ? Confidence::likely : Confidence::possible;
      problem.explanation = fmt::format("The error passes through {}, and the files show no other cause.", owner->name);
      problem.objects = {{context.plan.path, owner}};
      problem.breaks = {context.plan.module};
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
