// Two wheels that install the same files, as the builds of OpenCV and of ONNX Runtime do. The later install wins.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

// Whether the loser's own code is still there beside the winner's.
bool leaves_code(const LoadContext& context, const Package& loser, const Package& winner) {
  std::vector<std::string> kept = context.system.records.files_of(winner, ".py");
  std::sort(kept.begin(), kept.end());
  const std::vector<std::string> own = context.system.records.files_of(loser, ".py");
  return std::any_of(own.begin(), own.end(), [&](const std::string& path) {
    return path.ends_with("/__init__.py") && !std::binary_search(kept.begin(), kept.end(), path) &&
           context.system.files().is_file(path);
  });
}

}  // namespace

std::vector<Problem> shared_files(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const python::ImportedPackage& imported : context.plan.packages) {
    const std::optional<Package>& owner = context.packages.owner(imported.file);
    if (!owner || context.packages.damage_of(*owner).shared.empty()) {
      continue;
    }
    const std::string& path = context.packages.damage_of(*owner).shared.front();
    const std::optional<packages::Clobbering> clobbering = context.system.records.clobbering(path);
    if (!clobbering || !clobbering->other) {
      continue;
    }
    const Package& loser = clobbering->package;
    const Package& winner = *clobbering->other;
    const bool has_lost_the_gpu = rules::cell_of(context.system.rules, "cpu-builds", normal_package_name(loser.name)) ==
                                  normal_package_name(winner.name);
    const bool is_mixed = compare_versions(winner.version, loser.version) < 0 && leaves_code(context, loser, winner);
    problems.push_back(
        {.cause = Cause::clobbered,
         .title = fmt::format("{} has overwritten the files of {}", name_and_version(winner), name_and_version(loser)),
         .explanation =
             has_lost_the_gpu ? "Both install the same files, and the CPU build came last. The GPU is not used."
             : is_mixed
                 ? "Both install the same files, and the older one came last. The package is now a mix of two versions."
                 : "Both install the same files. Uninstalling either one removes them for both.",
         .evidence = {{"shared", path, describe(winner)}},
         .culprit = {path, winner},
         .always = ways_to_rewrite(context, {loser}),
         .severity = has_lost_the_gpu || is_mixed ? Severity::error : Severity::note,
         .verdict = has_lost_the_gpu ? Verdict::fails_later : Verdict::loads,
         .objects = {{path, loser}},
         .breaks = broken_import(context, imported)});
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
