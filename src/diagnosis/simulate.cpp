#include "simulate.h"

#include "checks.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {

std::vector<Problem> run_checks(const LoadContext& context, Checks which) {
  std::vector<Problem> problems;
#define SYMDOCTOR_FAILURE(id) append(problems, id(context));
#define SYMDOCTOR_HAZARD(id) append(problems, which == Checks::all ? id(context) : std::vector<Problem>());
  SYMDOCTOR_CHECKS(SYMDOCTOR_FAILURE, SYMDOCTOR_HAZARD)
#undef SYMDOCTOR_FAILURE
#undef SYMDOCTOR_HAZARD
  return problems;
}

std::optional<Simulation> simulate(const LoadContext& context, const Change& change, Checks which) {
  const System system = context.system.with(change);
  Result<target::LaunchPlan> plan = target::plan_again(system, context.plan);
  if (!plan) {
    return std::nullopt;
  }
  Simulation after{.plan = std::move(*plan)};
  // Where a script sets the variable, the fix is a change to that script.
  for (const auto& [name, value] : change.variables) {
    if (is_in(context.plan.target.overwritten_variables, name)) {
      after.plan.launch.environment = changed(std::move(after.plan.launch.environment), {{name, value}});
    }
  }
  after.map = target::resolve(system.rules, after.plan.launch);
  after.problems =
      run_checks({system, after.plan, after.map, after.map.loads.front(), context.libraries, context.packages}, which);
  return after;
}

}  // namespace symdoctor::diagnosis
