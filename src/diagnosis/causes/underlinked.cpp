// A library on this machine defines the symbol, and nothing brings it into the scope of the file that needs it.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Problem> underlinked(const LoadContext& context, const FaultGroup& group) {
  const std::optional<Definer> definer = group.kind == MissKind::symbol ? best_definer(context, group) : std::nullopt;
  if (!definer) {
    return std::nullopt;
  }
  const std::string name(base_name(definer->path));
  const std::string_view stem = library_stem(name);
  const std::string flag = stem.starts_with("lib") ? fmt::format("-l{}", stem.substr(3)) : definer->path;
  Problem problem{.cause = Cause::underlinked,
                  // Another library, or a host program, may be the one that was meant.
                  .confidence = definer->is_open ? Confidence::proven : Confidence::likely,
                  .faults = definer->cured,
                  .title = fmt::format("`{}` uses `{}` without asking for it", context.name(group.needer), name),
                  .explanation = definer->is_open ? "That library is in the process, but it was opened privately "
                                                    "(RTLD_LOCAL), so only files that ask for it see its symbols."
                                                  : "The loader loads only the libraries that a file lists, and the "
                                                    "linker does not insist that a shared library lists them all.",
                  .evidence = {file_row(context, "defined in", definer->path, {verdict_on(true, definer->cured)})},
                  .culprit = context.owned(context.path(group.needer)),
                  .trials = ways_to_preload(context, definer->path),
                  .fallbacks = {rebuild_fix(context, group.needer, "with " + flag + " after its object files",
                                            {{"LDFLAGS", "-Wl,--no-as-needed " + flag}})}};
  append(problem.trials, ways_to_link_in(context, problem.faults, definer->path));
  return problem;
}

}  // namespace symdoctor::diagnosis
