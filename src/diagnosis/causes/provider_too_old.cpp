// The version that is needed is above the newest that the library defines in that series.

#include <algorithm>

#include "causes.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/series.h"
#include "symdoctor/names/demangle.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// Whoever rebuilds wants to know which calls raise the floor.
std::vector<Evidence> symbols_behind(const LoadContext& context, const Fault& fault) {
  constexpr std::size_t k_shown = 3;
  std::vector<std::string> symbols;
  for (const Fault& later : context.load.faults) {
    if (later.miss.kind == MissKind::symbol && later.miss.version == fault.miss.version && symbols.size() <= k_shown) {
      add_once(symbols, names::readable(later.miss.symbol));
    }
  }
  if (symbols.size() > k_shown) {
    symbols.back() = "and more";
  }
  return symbols.empty() ? std::vector<Evidence>() : std::vector<Evidence>{{"used for", join(symbols, ", ")}};
}

}  // namespace

std::optional<Problem> provider_too_old(const LoadContext& context, const FaultGroup& group) {
  if (group.kind != MissKind::version) {
    return std::nullopt;
  }
  const ObjectId provider = *group.provider;
  const auto newest_for = [&](const Fault* fault) {
    return elf::newest_in(*context.object(provider).file, split_symbol_version(fault->miss.version).series);
  };
  Faults faults = those_where(group.faults, [&](const Fault* fault) {
    return !newest_for(fault).empty() && numbers_less(newest_for(fault), fault->miss.version);
  });
  if (faults.empty()) {
    return std::nullopt;
  }
  // The highest version is the one to meet.
  std::stable_sort(faults.begin(), faults.end(),
                   [](const Fault* a, const Fault* b) { return numbers_less(b->miss.version, a->miss.version); });
  const Fault& highest = *faults.front();
  const std::string newest(newest_for(&highest));
  Problem problem{
      .cause = Cause::provider_too_old,
      .faults = faults,
      .title = fmt::format("{} is too old for {}: it has `{}`, and `{}` is needed", titled(context, provider),
                           titled(context, highest.needer.value_or(0)), newest, highest.miss.version),
      .explanation = "A file needs at least the version of each library that it was built against.",
      .evidence = symbols_behind(context, highest),
      .culprit = context.owned(context.path(provider)),
      .provider = provider,
      .newest = newest,
      .proves_mismatch = true,
      .fallbacks = {
          advice("upgrade-provider", fmt::format("upgrade {} to a version that has `{}`", known_as(context, provider),
                                                 highest.miss.version)),
          rebuild_fix(context, highest.needer.value_or(0), "on this system, or get a build for an older one")}};
  problem.evidence.push_back(loaded_row(context, provider, "its newest is " + newest));
  return problem;
}

}  // namespace symdoctor::diagnosis
