// A process holds one library under each name. The name was taken before the needer got to ask, so its own search,
// which would have found a good copy, never ran.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// "by libfoo.so, which `import a` opened"
std::string brought_in(const LoadContext& context, ObjectId id) {
  const loader::Object& object = context.object(id);
  const loader::Load& load = context.map.loads[object.load];
  if (object.is_preload) {
    return "as a preload";
  }
  const std::string opener = load.open.reason.empty() ? "" : fmt::format("`{}`", load.open.reason);
  if (load.object == id) {
    return opener.empty() ? "by an earlier open" : "by " + opener;
  }
  return fmt::format("for {}{}", context.name(object.requester.value_or(0)),
                     opener.empty() ? "" : ", which " + opener + " opened");
}

// Only an open can be moved: what the program itself needs is always first.
std::vector<Fix> ways_to_reorder(const LoadContext& context, const FaultGroup& group, ObjectId loaded) {
  const loader::Load& earlier = context.map.loads[context.object(loaded).load];
  if (&earlier == &context.map.loads.front() || &earlier == &context.load) {
    return {};
  }
  const auto step = [](const loader::Open& open) {
    return open.reason.empty() ? fmt::format("open {}", base_name(open.name)) : open.reason;
  };
  const std::string first = step(context.load.open);
  const std::string second = step(earlier.open);
  return {advice("reorder", first == second ? fmt::format("have `{}` loaded before `{}`", context.name(group.needer),
                                                          base_name(earlier.open.name))
                                            : fmt::format("change the order: `{}` before `{}`", first, second))};
}

}  // namespace

std::optional<Problem> loaded_first(const LoadContext& context, const FaultGroup& group) {
  const std::optional<ShadowedCopy> hidden = find_shadowed_copy(context, group);
  if (!hidden || !hidden->would_win) {
    return std::nullopt;
  }
  const ObjectId loaded = hidden->loaded;
  const std::string good = join_path(context.map.launch->cwd, hidden->attempt.path);
  Problem problem{
      .cause = Cause::loaded_first,
      .faults = hidden->cured,
      .title = fmt::format("another `{}` is loaded first, and `{}` has to use it", context.name(loaded),
                           context.name(group.needer)),
      .explanation = fmt::format("A process holds one library under each name. This one was loaded first, "
                                 "{}, so the loader does not look for another.",
                                 brought_in(context, loaded)),
      .evidence = {loaded_row(context, loaded, verdict_on(false, hidden->cured)),
                   file_row(context, "hidden", good,
                            {"it would be found through " + loader::describe(context.map, hidden->attempt.place),
                             verdict_on(true, hidden->cured)})},
      .culprit = context.owned(context.path(loaded)),
      .provider = loaded,
      .proves_mismatch = true,
      .trials = ways_to_be_rid_of(context, loaded),
      .always = ways_to_reorder(context, group, loaded)};
  append(problem.trials, ways_to_reach(context, problem.faults, good));
  return problem;
}

}  // namespace symdoctor::diagnosis
