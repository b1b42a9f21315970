// Libraries that are released together call into each other by names that change from release to release.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// What tells one installation from another: the package, and the folder.
bool are_of_one_release(const Scene& scene, ObjectId a, ObjectId b) {
  const std::optional<Package> first = scene.package(a);
  const std::optional<Package> second = scene.package(b);
  if (first && second) {
    const bool is_one_place = first->manager == second->manager && first->place == second->place;
    // Two packages of one place may be numbered apart, so only their folders can tell.
    return is_one_place && (first->version == second->version || dir_name(scene.path(a)) != dir_name(scene.path(b)) ||
                            first->name == second->name);
  }
  return !first && !second && dir_name(scene.path(a)) == dir_name(scene.path(b));
}

}  // namespace

std::optional<Account> mixed_releases(const Scene& scene, const Complaint& complaint) {
  const ObjectId needer = complaint.needer;
  const std::optional<std::string> family =
      complaint.is_about_contents() ? rules::family_of(scene.request.rules, scene.name(needer)) : std::nullopt;
  if (!family) {
    return std::nullopt;
  }
  for (const ObjectId id : suspects(scene, complaint)) {
    if (rules::family_of(scene.request.rules, scene.name(id)) != family ||
        (are_of_one_release(scene, needer, id) && !better_copy(scene, id, complaint.faults))) {
      continue;
    }
    return Account{.cause = Cause::mixed_releases,
                   .confidence = complaint.expected == id ? Confidence::proven : Confidence::likely,
                   .faults = complaint.faults,
                   .title = fmt::format("`{}` and `{}` come from different releases of {}", scene.name(needer),
                                        scene.name(id), *family),
                   .explanation = fmt::format("The parts of {} work only with their own release.", *family),
                   .evidence = {loaded_row(scene, id, verdict_on(false, complaint.faults))},
                   .culprit = scene.owned(scene.path(id)),
                   .provider = id,
                   .proves_mismatch = complaint.expected == id,
                   .fallbacks = {advice(
                       "keep-one-release",
                       fmt::format("keep one release of {}: upgrade or remove the one that is loaded", *family))}};
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
