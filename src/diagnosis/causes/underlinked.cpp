// A library on this machine defines the symbol, and nothing brings it into the scope of the file that needs it.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Account> underlinked(const Scene& scene, const Complaint& complaint) {
  const std::optional<Definer> definer =
      complaint.kind == MissKind::symbol ? best_definer(scene, complaint) : std::nullopt;
  if (!definer) {
    return std::nullopt;
  }
  const std::string name(base_name(definer->path));
  const std::string_view stem = library_stem(name);
  const std::string flag = stem.starts_with("lib") ? fmt::format("-l{}", stem.substr(3)) : definer->path;
  Account account{.cause = Cause::underlinked,
                  // Another library, or a host program, may be the one that was meant.
                  .confidence = definer->is_open ? Confidence::proven : Confidence::likely,
                  .faults = definer->cured,
                  .title = fmt::format("`{}` uses `{}` without asking for it", scene.name(complaint.needer), name),
                  .explanation = definer->is_open ? "That library is in the process, but it was opened privately "
                                                    "(RTLD_LOCAL), so only files that ask for it see its symbols."
                                                  : "The loader loads only the libraries that a file lists, and the "
                                                    "linker does not insist that a shared library lists them all.",
                  .evidence = {file_row(scene, "defined in", definer->path, {verdict_on(true, definer->cured)})},
                  .culprit = scene.owned(scene.path(complaint.needer)),
                  .trials = ways_to_preload(scene, definer->path),
                  .fallbacks = {rebuild_fix(scene, complaint.needer, "with " + flag + " after its object files",
                                            {{"LDFLAGS", "-Wl,--no-as-needed " + flag}})}};
  append(account.trials, ways_to_link_in(scene, account.faults, definer->path));
  return account;
}

}  // namespace symdoctor::diagnosis
