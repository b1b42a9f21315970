// Most working environments breach some pin, and many have a library that was stripped or patched. But beside an import
// that is known to fail, those are the first suspects.

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/journal/journal.h"

namespace symdoctor::diagnosis {

namespace {

std::optional<Problem> altered_library(const LoadContext& context, const Package& package) {
  for (const std::string& path : package.is_from_python_installer() ? context.system.records.files_of(package, ".so")
                                                                    : std::vector<std::string>()) {
    const auto clobbering = is_library_name(base_name(path)) ? context.system.records.clobbering(path) : std::nullopt;
    if (clobbering && !clobbering->other &&
        !journal::is_own_edit(context.system.files(), path, context.disk().bytes(path))) {
      return Problem{
          .cause = Cause::clobbered,
          .confidence = Confidence::likely,
          .title = fmt::format("{} has another `{}` than it installed", name_and_version(package), base_name(path)),
          .explanation = fmt::format("The error passes through {}, and the files show no other cause.", package.name),
          .evidence = {{"changed", path, clobbering->detail}},
          .culprit = {path, package},
          .always = ways_to_rewrite(context, {package}, true),
          .objects = {{path, package}},
          .breaks = {context.plan.module}};
    }
  }
  return std::nullopt;
}

}  // namespace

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
      problem.breaks.resize(pin.requirer.name == owner->name ? 1 : 0, context.plan.module);
    }
  }
  if (std::optional<Problem> altered = owner && problems.empty() ? altered_library(context, *owner) : std::nullopt) {
    problems.push_back(std::move(*altered));
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
