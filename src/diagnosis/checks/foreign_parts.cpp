// A library that opens its parts by name, as cuDNN does, gets them from wherever the search leads first. All may bind,
// and the program still runs another version than the one that was installed for it.

#include "checks.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::vector<Problem> foreign_parts(const LoadContext& context) {
  // A fault of a part says more.
  if (first_where(context.map.loads, [](const loader::Load& load) {
        return !load.open.caller.empty() && !load.faults.empty() && load.open.on_failure != OnFailure::probe;
      }) != nullptr) {
    return {};
  }
  for (const loader::Load& load : context.map.loads) {
    const bool is_from_the_variable =
        !load.open.caller.empty() && load.object && context.object(*load.object).place.source == FoundBy::library_path;
    const std::optional<std::string> family =
        is_from_the_variable ? rules::family_of(context.system.rules, load.open.name) : std::nullopt;
    if (!family) {
      continue;
    }
    const OwnedFile own = context.owned(join_path(dir_name(load.open.caller), load.open.name));
    const elf::File* file = context.disk().elf_file(own.path);
    if (file == nullptr || file == context.object(*load.object).file || !own.package) {
      continue;
    }
    const std::string folder(dir_name(context.path(*load.object)));
    return {{.cause = Cause::mixed_releases,
             .title = fmt::format("the parts of {} come from `{}`, and not from {}", *family, folder,
                                  name_and_version(*own.package)),
             .explanation = "LD_LIBRARY_PATH is searched before the package's own folder. That works only while the "
                            "other copy is whole, and no older.",
             .evidence = {loaded_row(context, *load.object, ""), {"hidden", own.path, describe(*own.package)}},
             .culprit = context.owned(context.path(*load.object)),
             .trials = ways_to_be_rid_of(context, *load.object),
             .fallbacks = {advice("drop-path-entry", fmt::format("remove `{}` from LD_LIBRARY_PATH", folder))},
             .severity = Severity::warning,
             .objects = {context.owned(load.open.caller)}}};
  }
  return {};
}

}  // namespace symdoctor::diagnosis
