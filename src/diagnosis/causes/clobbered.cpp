// The library that should have it is not the file that its package installed.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/journal/journal.h"
#include "wording.h"

namespace symdoctor::diagnosis {

std::optional<Account> clobbered(const Scene& scene, const Complaint& complaint) {
  if (!complaint.is_about_contents()) {
    return std::nullopt;
  }
  for (const ObjectId id :
       complaint.expected ? std::vector{*complaint.expected} : scene.direct_needs(complaint.needer)) {
    const std::string path = scene.path(id);
    const std::optional<packages::Clobbering> clobbering = scene.request.records.clobbering(path);
    if (!clobbering || journal::is_own_edit(scene.request.files(), path, (*scene.disk().image(path))->contents.bytes,
                                            scene.map.launch->environment)) {
      continue;
    }
    const auto& [package, other, detail] = *clobbering;
    return Account{
        .cause = Cause::clobbered,
        // A file can be changed for a good reason, and lack the symbol for another.
        .confidence = other && complaint.expected ? Confidence::proven : Confidence::likely,
        .faults = complaint.faults,
        .title = other ? fmt::format("`{}` has overwritten the `{}` of `{}`", other->name, scene.name(id), package.name)
                       : fmt::format("`{}` is not the file that `{}` installed", scene.name(id), package.name),
        .explanation = other ? "Both packages install this path, and the one that came last won."
                             : "Something has replaced or edited it since.",
        .evidence = {loaded_row(scene, id, verdict_on(false, complaint.faults)), {"record", describe(package), detail}},
        .culprit = scene.owned(path),
        .provider = id,
        .proves_mismatch = complaint.expected.has_value(),
        .always = ways_to_reinstall(scene, package)};
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
