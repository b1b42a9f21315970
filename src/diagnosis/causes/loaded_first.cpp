// A process holds one library under each name. The name was taken before the needer got to ask, so its own search,
// which would have found a good copy, never ran.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// "by libfoo.so, which `import a` opened"
std::string brought_in(const Scene& scene, ObjectId id) {
  const loader::Object& object = scene.object(id);
  const loader::Load& load = scene.map.loads[object.load];
  if (object.is_preload) {
    return "as a preload";
  }
  const std::string opener = load.open.reason.empty() ? "" : fmt::format("`{}`", load.open.reason);
  if (load.object == id) {
    return opener.empty() ? "by an earlier open" : "by " + opener;
  }
  return fmt::format("for {}{}", scene.name(object.requester.value_or(0)),
                     opener.empty() ? "" : ", which " + opener + " opened");
}

// Only an open can be moved: what the program itself needs is always first.
std::vector<Fix> ways_to_reorder(const Scene& scene, const Complaint& complaint, ObjectId loaded) {
  const loader::Load& earlier = scene.map.loads[scene.object(loaded).load];
  if (&earlier == &scene.map.loads.front() || &earlier == &scene.load) {
    return {};
  }
  const auto step = [](const loader::Open& open) {
    return open.reason.empty() ? fmt::format("open {}", base_name(open.name)) : open.reason;
  };
  const std::string first = step(scene.load.open);
  const std::string second = step(earlier.open);
  return {advice("reorder", first == second ? fmt::format("have `{}` loaded before `{}`", scene.name(complaint.needer),
                                                          base_name(earlier.open.name))
                                            : fmt::format("change the order: `{}` before `{}`", first, second))};
}

}  // namespace

std::optional<Account> loaded_first(const Scene& scene, const Complaint& complaint) {
  const std::optional<Rival> rival = rival_on_the_path(scene, complaint);
  if (!rival || !rival->would_win) {
    return std::nullopt;
  }
  const ObjectId loaded = rival->loaded;
  const std::string good = join_path(scene.map.launch->cwd, rival->attempt.path);
  Account account{
      .cause = Cause::loaded_first,
      .faults = rival->cured,
      .title = fmt::format("another `{}` is loaded first, and `{}` has to use it", scene.name(loaded),
                           scene.name(complaint.needer)),
      .explanation = fmt::format("A process holds one library under each name. This one was loaded first, "
                                 "{}, so the loader does not look for another.",
                                 brought_in(scene, loaded)),
      .evidence = {loaded_row(scene, loaded, verdict_on(false, rival->cured)),
                   file_row(scene, "hidden", good,
                            {"it would be found through " + loader::describe(scene.map, rival->attempt.place),
                             verdict_on(true, rival->cured)})},
      .culprit = scene.owned(scene.path(loaded)),
      .provider = loaded,
      .proves_mismatch = true,
      .trials = ways_to_be_rid_of(scene, loaded),
      .always = ways_to_reorder(scene, complaint, loaded)};
  append(account.trials, ways_to_reach(scene, account.faults, good));
  return account;
}

}  // namespace symdoctor::diagnosis
