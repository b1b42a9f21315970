// The needer's package asks for a release of a library's package, and another one is installed.

#include "causes.h"
#include "lookups.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Problem> unmet_requirement(const LoadContext& context, const FaultGroup& group) {
  for (const ObjectId provider : context.direct_needs(group.needer)) {
    if (const std::optional<UnmetRequirement> unmet = unmet_requirement_among(context, group.needer, {provider})) {
      // The requirement's row and its fix are added to every problem that has a provider.
      return Problem{
          .cause = Cause::unmet_requirement,
          .confidence = Confidence::likely,
          .faults = group.faults,
          .title = fmt::format("{} needs `{}`, but {} is installed", name_and_version(unmet->requirer),
                               spec_of(unmet->requirement), unmet->installed->version),
          .explanation =
              "An install that skipped the dependencies, or a later one that replaced them, leaves this behind.",
          .evidence = {loaded_row(context, provider, verdict_on(false, group.faults))},
          .culprit = context.owned(context.path(provider)),
          .provider = provider,
          .proves_mismatch = true};
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
