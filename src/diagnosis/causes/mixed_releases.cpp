// Libraries that are released together call into each other by names that change from release to release.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// What tells one installation from another: the package, and the folder.
bool are_of_one_release(const LoadContext& context, ObjectId a, ObjectId b) {
  const std::optional<Package> first = context.package(a);
  const std::optional<Package> second = context.package(b);
  if (first && second) {
    const bool is_one_place = first->manager == second->manager && first->place == second->place;
    // Two packages of one place may be numbered apart, so only their folders can tell.
    return is_one_place && (first->version == second->version ||
                            dir_name(context.path(a)) != dir_name(context.path(b)) || first->name == second->name);
  }
  return !first && !second && dir_name(context.path(a)) == dir_name(context.path(b));
}

}  // namespace

std::optional<Problem> mixed_releases(const LoadContext& context, const FaultGroup& group) {
  const ObjectId needer = group.needer;
  const std::optional<std::string> family =
      group.is_about_contents() ? rules::family_of(context.system.rules, context.name(needer)) : std::nullopt;
  if (!family) {
    return std::nullopt;
  }
  for (const ObjectId id : suspects(context, group)) {
    if (rules::family_of(context.system.rules, context.name(id)) != family ||
        (are_of_one_release(context, needer, id) && !better_copy(context, id, group.faults))) {
      continue;
    }
    return Problem{.cause = Cause::mixed_releases,
                   .confidence = group.expected == id ? Confidence::proven : Confidence::likely,
                   .faults = group.faults,
                   .title = fmt::format("`{}` and `{}` come from different versions of {}", context.name(needer),
                                        context.name(id), *family),
                   .explanation = fmt::format("The parts of {} work only with their own version.", *family),
                   .evidence = {loaded_row(context, id, verdict_on(false, group.faults))},
                   .culprit = context.owned(context.path(id)),
                   .provider = id,
                   .proves_mismatch = group.expected == id,
                   .fallbacks = {advice(
                       "keep-one-release",
                       fmt::format("keep one version of {}: upgrade or remove the one that is loaded", *family))}};
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
