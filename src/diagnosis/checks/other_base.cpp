// The symbols of a file that misses a library are not judged, since that library may have them. But the atlas tells
// which are a base's, so a build for another torch shows even while the driver or a vendor's toolkit is absent.

#include "checks.h"
#include "fixes/fixes.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {

std::vector<Problem> other_base(const LoadContext& context) {
  std::vector<Problem> problems;
  std::vector<ObjectId> judged;
  for (const loader::Load& load : context.map.loads) {
    for (const Fault& fault : load.faults) {
      const bool is_used = load.open.on_failure <= OnFailure::swallowed || !load.open.module.empty();
      if (!is_used || !fault.is_fallout || !fault.needer || is_in(judged, *fault.needer)) {
        continue;
      }
      judged.push_back(*fault.needer);
      const std::optional<Package> companion = context.package(*fault.needer);
      for (const ObjectId need : companion ? context.direct_needs(*fault.needer) : std::vector<ObjectId>()) {
        const std::optional<Package> base = context.package(need);
        if (!base || base->name == companion->name || !is_base(context, *base)) {
          continue;
        }
        if (std::optional<Blame> blame =
                blame_companion(context, *companion, *base, context.object(*fault.needer).file)) {
          Problem& problem = problems.emplace_back(problem_of(Cause::unmet_requirement, std::move(*blame)));
          problem.fallbacks = {rebuild_fix(context, *fault.needer, "against " + name_and_version(*base))};
          problem.verdict = load.open.on_failure == OnFailure::fatal ? Verdict::loads : Verdict::fails_later;
          problem.objects = {{context.path(*fault.needer), companion}};
        }
        break;
      }
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
