// A copy that has what is missed is there, and an earlier place in the search holds another.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

std::string why_it_lost(const LoadContext& context, const loader::Place& winner, const loader::Place& loser) {
  const std::string first = loader::describe(context.map, winner);
  const std::string second = loader::describe(context.map, loser);
  if (first == second) {
    return fmt::format("The loader goes through {} in order and keeps the first file of that name.", first);
  }
  const bool is_jargon = loser.source == FoundBy::runpath || winner.source == FoundBy::rpath;
  return fmt::format("The loader looks in {} before {}{}, and keeps the first file of that name.", first, second,
                     is_jargon ? fmt::format(" ({} is a search path stored in the file)",
                                             winner.source == FoundBy::rpath ? "an RPATH" : "a RUNPATH")
                               : "");
}

Problem problem_for(const LoadContext& context, ObjectId loaded, const Faults& faults, const std::string& good,
                    std::string where, std::string explanation) {
  Problem problem{
      .cause = Cause::shadowed,
      .faults = faults,
      .title = fmt::format("a wrong copy of `{}` is loaded instead of one that works", context.name(loaded)),
      .explanation = std::move(explanation),
      .evidence = {loaded_row(context, loaded, verdict_on(false, faults)),
                   file_row(context, "hidden", good, {std::move(where), verdict_on(true, faults)})},
      .culprit = context.owned(context.path(loaded)),
      .provider = loaded,
      .proves_mismatch = true,
      .trials = ways_to_be_rid_of(context, loaded),
      .fallbacks = {advice("remove-copy", "upgrade or remove the copy that is loaded, if nothing else needs it")}};
  append(problem.trials, ways_to_reach(context, faults, good));
  return problem;
}

// The copy that was shipped with the needer is the one that was meant, even if no search path leads to it.
std::optional<Problem> shadowed_sibling(const LoadContext& context, const FaultGroup& group) {
  for (const ObjectId loaded : group.provider ? std::vector{*group.provider} : context.direct_needs(group.needer)) {
    const std::string sibling = join_path(dir_name(context.path(group.needer)), context.name(loaded));
    const elf::File* file = context.disk().elf_file(sibling);
    const bool is_other = file != nullptr && file != context.object(loaded).file &&
                          elf::same_machine(file->header, context.map.runtime.header);
    const Faults cured = is_other ? context.cured_by(*file, group.faults) : Faults();
    if (!cured.empty() && !rules::family_of(context.system.rules, context.name(loaded))) {
      return problem_for(context, loaded, cured, sibling, "on no search path",
                         "The loader does not look beside a file unless its search path says so.");
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> shadowed(const LoadContext& context, const FaultGroup& group) {
  const std::optional<ShadowedCopy> hidden = find_shadowed_copy(context, group);
  if (!hidden) {
    return group.is_about_contents() ? shadowed_sibling(context, group) : std::nullopt;
  }
  const loader::Place& place = hidden->attempt.place;
  return problem_for(context, hidden->loaded, hidden->cured, join_path(context.map.launch->cwd, hidden->attempt.path),
                     "comes later, through " + loader::describe(context.map, place),
                     why_it_lost(context, context.object(hidden->loaded).place, place));
}

}  // namespace symdoctor::diagnosis
