// The library that should have it is not the file that its package installed.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/path.h"
#include "symdoctor/journal/journal.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Problem> clobbered(const LoadContext& context, const FaultGroup& group) {
  if (!group.is_about_contents()) {
    return std::nullopt;
  }
  for (const ObjectId id : group.expected ? std::vector{*group.expected} : context.direct_needs(group.needer)) {
    const std::string path = context.path(id);
    std::optional<packages::Clobbering> clobbering = context.system.records.clobbering(path);
    const std::string& found = context.object(id).path;
    const std::string link = join_path(context.disk().real_path(std::string(dir_name(found))), base_name(found));
    // The system's links are ldconfig's to move, but conda's lead to its own files.
    if (const std::optional<Package> owner = link == path ? std::nullopt : context.system.records.owner(link);
        owner && owner->manager == Manager::conda && is_under(path, owner->place) && !context.package(id)) {
      clobbering = {.package = *owner, .detail = "its link now leads to a file that no package installed"};
    }
    if (!clobbering || journal::is_own_edit(context.system.files(), path, (*context.disk().image(path))->contents.bytes,
                                            context.map.launch->environment)) {
      continue;
    }
    const auto& [package, other, detail] = *clobbering;
    return Problem{
        .cause = Cause::clobbered,
        // A file can be changed for a good reason, and lack the symbol for another.
        .confidence = other && group.expected ? Confidence::proven : Confidence::likely,
        .faults = group.faults,
        .title = other
                     ? fmt::format("`{}` has overwritten the `{}` of `{}`", other->name, context.name(id), package.name)
                     : fmt::format("`{}` is not the file that `{}` installed", context.name(id), package.name),
        .explanation = other ? "Both packages install this path, and the one that came last won."
                             : "Something has replaced or edited it since.",
        .evidence = {loaded_row(context, id, verdict_on(false, group.faults)), {"record", describe(package), detail}},
        .culprit = context.owned(path),
        .provider = id,
        .proves_mismatch = group.expected.has_value(),
        .always = ways_to_reinstall(context, package)};
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
