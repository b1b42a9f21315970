// Packages that load and then refuse each other, as a torchvision for one CUDA does a torch for another.

#include "checks.h"
#include "symdoctor/inventory/components.h"

namespace symdoctor::diagnosis {

std::vector<Problem> component_conflict(const LoadContext& context) {
  std::vector<Problem> problems;
  const System& system = context.system;
  const python::Interpreter* python = context.plan.python.get();
  if (context.plan.packages.size() < (system.has_given_driver ? 1U : 2U) || context.map.is_stopped) {
    return problems;
  }
  const std::vector<rules::ComponentPlan>& plans = rules::components(system.rules);
  const std::vector<inventory::Copy> copies = inventory::imported_copies(system, *python, plans, context.plan.packages);
  for (auto& [copy, said] :
       copies.size() < 2 ? inventory::Conflicts() : inventory::conflicts_among(system, python, copies)) {
    // The others are about the machine, and `env` lists them.
    if (said.severity == Severity::error) {
      problems.push_back({.cause = said.cause,
                          .evidence = {inventory::found_row(*copy)},
                          .culprit = copy->file,
                          .verdict = said.cause == Cause::provider_too_old ? Verdict::fails_later : Verdict::loads,
                          .objects = {copy->file},
                          .breaks = {context.plan.module.empty() ? copy->plan->module : context.plan.module},
                          .advice = std::move(said)});
      problems.back().title = problems.back().advice->title;
      problems.back().confidence = problems.back().advice->confidence;
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
