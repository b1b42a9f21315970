// The needer's package asks for a release of a library's package, and another one is installed.

#include "causes.h"
#include "lookups.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Problem> unmet_requirement(const LoadContext& context, const FaultGroup& group) {
  const std::optional<Package> requirer = context.package(group.needer);
  for (const inventory::Pin& pin : requirer ? inventory::pins_of(context.system, context.plan.python.get(), *requirer)
                                            : std::vector<inventory::Pin>()) {
    for (const ObjectId provider :
         pin.installed && !pin.is_met() ? context.direct_needs(group.needer) : std::vector<ObjectId>()) {
      if (const std::optional<Package> owner = context.package(provider);
          owner && owner->name == pin.installed->name && !owner->place.empty()) {
        return Problem{
            .cause = Cause::unmet_requirement,
            .confidence = Confidence::likely,
            .faults = group.faults,
            .title = describe(pin),
            .explanation =
                "An install that skipped the dependencies, or a later one that replaced them, leaves this behind.",
            .evidence = {loaded_row(context, provider, verdict_on(false, group.faults))},
            .culprit = context.owned(context.path(provider)),
            .provider = provider,
            .proves_mismatch = true};
      }
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
