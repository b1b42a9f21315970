// The provider has the function in another form, so the needer was built against another release of it.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using names::Difference;

const char* how_it_differs(Difference difference) {
  switch (difference) {
    case Difference::inline_namespace:
      return "in another versioned namespace";
    case Difference::version_suffix:
      return "under another release's suffix";
    case Difference::qualifiers:
      return "with other qualifiers";
    case Difference::string_abi:
      return "with another return type";
    default:
      return "with other parameters";
  }
}

}  // namespace

std::optional<Account> signature_changed(const Scene& scene, const Complaint& complaint) {
  std::vector<Twin> twins = twins_of(scene, complaint);
  std::erase_if(twins, [](const Twin& twin) {
    // Where a version names the provider, another number at the end is another function, which it may have as well.
    const bool is_numbered = twin.near_miss.difference == Difference::version_suffix && twin.fault->provider;
    return is_numbered || twin.near_miss.difference == Difference::c_linkage ||
           twin.near_miss.difference == Difference::no_rtti;
  });
  if (twins.empty()) {
    return std::nullopt;
  }
  const Twin& twin = twins.front();
  const ObjectId needer = twin.fault->needer.value_or(0);
  Account account{
      .cause = Cause::signature_changed,
      .faults = faults_of(twins),
      .title =
          fmt::format("`{}` was built against another release of `{}`", scene.name(needer), scene.name(twin.holder)),
      .explanation = fmt::format("`{}` has that name {}, which makes it another symbol.", scene.name(twin.holder),
                                 how_it_differs(twin.near_miss.difference)),
      .evidence = contrast_rows(twin),
      .culprit = scene.owned(scene.path(twin.holder)),
      .provider = twin.holder,
      .twin = std::string(twin.name),
      .proves_mismatch = true,
      .fallbacks = {
          rebuild_fix(scene, needer, fmt::format("against the headers of this `{}`", scene.name(twin.holder))),
          advice("matching-release",
                 fmt::format("install the release of {} that it was built against", known_as(scene, twin.holder)))}};
  account.evidence.push_back(file_row(scene, "by", scene.path(twin.holder), {how_found(scene, twin.holder)}));
  return account;
}

}  // namespace symdoctor::diagnosis
