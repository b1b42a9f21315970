// What the loader prints before it goes on.

#include "checks.h"
#include "fixes/fixes.h"
#include "symdoctor/base/path.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Problem ignored_preload(const LoadContext& context, const Miss& miss) {
  return {.cause = miss.kind == MissKind::library ? Cause::not_installed : Cause::bad_file,
          .title = fmt::format("`{}` from {} cannot be preloaded: {}", miss.library, miss.object, miss.reason),
          .explanation = "The loader prints an error each time a program starts, and goes on without it.",
          .culprit = {miss.kind == MissKind::bad_file ? context.owned(miss.library).path : ""},
          .trials = ways_to_unload(context, miss.library),
          .fallbacks = ways_to_unload(context, miss.library)};
}

Problem version_warning(const LoadContext& context, const Miss& miss) {
  Problem problem{
      .cause = Cause::provider_lacks_it,
      .title = fmt::format("`{}`: {}", base_name(miss.library), miss.reason),
      .explanation =
          "This is another build of the library than the one that was linked against. The loader only warns, and "
          "the program starts.",
      .culprit = context.owned(miss.library),
      .objects = {context.owned(miss.object)}};
  for (const ObjectId id : context.load.scope) {
    if (context.object(id).path == miss.library) {
      problem.evidence = {loaded_row(context, id)};
    }
  }
  return problem;
}

}  // namespace

std::vector<Problem> loader_warning(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const Miss& miss : context.load.warnings) {
    Problem& problem = problems.emplace_back(miss.kind == MissKind::version ? version_warning(context, miss)
                                                                            : ignored_preload(context, miss));
    problem.severity = Severity::warning;
    problem.misses = {miss};
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
