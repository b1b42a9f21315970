// The provider has the function in another form, so the needer was built against another release of it.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using names::Difference;

const char* how_it_differs(Difference difference) {
  switch (difference) {
    case Difference::inline_namespace:
      return "in another versioned namespace";
    case Difference::version_suffix:
      return "under another version's suffix";
    case Difference::qualifiers:
      return "with other qualifiers";
    case Difference::string_abi:
      return "with another return type";
    default:
      return "with other parameters";
  }
}

}  // namespace

std::optional<Problem> signature_changed(const LoadContext& context, const FaultGroup& group) {
  std::vector<SimilarSymbol> similar = similar_symbols(context, group);
  std::erase_if(similar, [](const SimilarSymbol& twin) {
    // Where a version names the provider, another number at the end is another function, which it may have as well.
    const bool is_numbered = twin.near_miss.difference == Difference::version_suffix && twin.fault->provider;
    return is_numbered || twin.near_miss.difference == Difference::c_linkage ||
           twin.near_miss.difference == Difference::no_rtti;
  });
  if (similar.empty()) {
    return std::nullopt;
  }
  const SimilarSymbol& twin = similar.front();
  const ObjectId needer = twin.fault->needer.value_or(0);
  Problem problem{
      .cause = Cause::signature_changed,
      .faults = faults_of(similar),
      .title = fmt::format("{} was built for a different version of {}", titled(context, needer),
                           known_as(context, twin.holder)),
      .explanation = fmt::format("`{}` has that name {}, which makes it another symbol.", context.name(twin.holder),
                                 how_it_differs(twin.near_miss.difference)),
      .evidence = contrast_rows(twin),
      .culprit = context.owned(context.path(twin.holder)),
      .provider = twin.holder,
      .twin = std::string(twin.name),
      .proves_mismatch = true,
      .fallbacks = {
          rebuild_fix(context, needer, fmt::format("against the headers of this `{}`", context.name(twin.holder))),
          advice("matching-release",
                 fmt::format("install the version of {} that it was built against", known_as(context, twin.holder)))}};
  problem.evidence.push_back(file_row(context, "by", context.path(twin.holder), {how_found(context, twin.holder)}));
  return problem;
}

}  // namespace symdoctor::diagnosis
