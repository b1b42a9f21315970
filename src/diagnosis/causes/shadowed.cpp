// A copy that has what is missed is there, and an earlier place in the search holds another.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

std::string why_it_lost(const Scene& scene, const loader::Place& winner, const loader::Place& loser) {
  const std::string first = loader::describe(scene.map, winner);
  const std::string second = loader::describe(scene.map, loser);
  if (first == second) {
    return fmt::format("The loader goes through {} in order and keeps the first file of that name.", first);
  }
  const bool is_jargon = loser.source == FoundBy::runpath || winner.source == FoundBy::rpath;
  return fmt::format("The loader looks in {} before {}{}, and keeps the first file of that name.", first, second,
                     is_jargon ? fmt::format(" ({} is a search path stored in the file)",
                                             winner.source == FoundBy::rpath ? "an RPATH" : "a RUNPATH")
                               : "");
}

Account account_of(const Scene& scene, ObjectId loaded, const Faults& faults, const std::string& good,
                   std::string where, std::string explanation) {
  Account account{
      .cause = Cause::shadowed,
      .faults = faults,
      .title = fmt::format("the wrong copy of `{}` is loaded in place of one that works", scene.name(loaded)),
      .explanation = std::move(explanation),
      .evidence = {loaded_row(scene, loaded, verdict_on(false, faults)),
                   file_row(scene, "hidden", good, {std::move(where), verdict_on(true, faults)})},
      .culprit = scene.owned(scene.path(loaded)),
      .provider = loaded,
      .proves_mismatch = true,
      .trials = ways_to_be_rid_of(scene, loaded),
      .fallbacks = {advice("remove-copy", "upgrade or remove the copy that is loaded, if nothing else needs it")}};
  append(account.trials, ways_to_reach(scene, faults, good));
  return account;
}

// The copy that was shipped with the needer is the one that was meant, even if no search path leads to it.
std::optional<Account> shadowed_sibling(const Scene& scene, const Complaint& complaint) {
  for (const ObjectId loaded :
       complaint.provider ? std::vector{*complaint.provider} : scene.direct_needs(complaint.needer)) {
    const std::string sibling = join_path(dir_name(scene.path(complaint.needer)), scene.name(loaded));
    const elf::File* file = scene.disk().elf_file(sibling);
    const bool is_other = file != nullptr && file != scene.object(loaded).file &&
                          elf::same_machine(file->header, scene.map.runtime.header);
    const Faults cured = is_other ? scene.cured_by(*file, complaint.faults) : Faults();
    if (!cured.empty() && !rules::family_of(scene.request.rules, scene.name(loaded))) {
      return account_of(scene, loaded, cured, sibling, "on no search path",
                        "The loader does not look beside a file unless its search path says so.");
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Account> shadowed(const Scene& scene, const Complaint& complaint) {
  const std::optional<Rival> rival = rival_on_the_path(scene, complaint);
  if (!rival) {
    return complaint.is_about_contents() ? shadowed_sibling(scene, complaint) : std::nullopt;
  }
  const loader::Place& place = rival->attempt.place;
  return account_of(scene, rival->loaded, rival->cured, join_path(scene.map.launch->cwd, rival->attempt.path),
                    "later in line, through " + loader::describe(scene.map, place),
                    why_it_lost(scene, scene.object(rival->loaded).place, place));
}

}  // namespace symdoctor::diagnosis
