// The needer's package asks for a release of a library's package, and another one is installed.

#include "causes.h"
#include "clues.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Account> unmet_requirement(const Scene& scene, const Complaint& complaint) {
  for (const ObjectId provider : scene.direct_needs(complaint.needer)) {
    if (const std::optional<Breach> breach = breach_among(scene, complaint.needer, {provider})) {
      // The requirement's row and its fix are added to every account that has a provider.
      return Account{
          .cause = Cause::unmet_requirement,
          .confidence = Confidence::likely,
          .faults = complaint.faults,
          .title = fmt::format("`{}` needs another release of `{}` than {}", breach->requirer.name,
                               breach->installed->name, breach->installed->version),
          .explanation =
              "An install that skipped the dependencies, or a later one that replaced them, leaves this behind.",
          .evidence = {loaded_row(scene, provider, verdict_on(false, complaint.faults))},
          .culprit = scene.owned(scene.path(provider)),
          .provider = provider,
          .proves_mismatch = true};
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
