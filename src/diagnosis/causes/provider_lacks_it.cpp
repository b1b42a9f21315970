// The library that the symbol's version or a rule names is loaded, and has no such thing.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

std::string what_it_has(const elf::File& file, const Miss& miss) {
  constexpr std::size_t k_shown = 4;
  if (!miss.version.empty() && !file.has_version_definitions) {
    return "has no symbol versions at all";
  }
  std::vector<std::string> versions;
  if (miss.kind == MissKind::version) {
    for (auto version = file.defined_versions.rbegin();
         version != file.defined_versions.rend() && versions.size() < k_shown; ++version) {
      versions.emplace_back(version->name);
    }
    return versions.empty() ? ""
                            : fmt::format("has {}{}", join(versions, ", "),
                                          file.defined_versions.size() > k_shown ? " and more" : "");
  }
  for (const elf::Symbol& symbol : file.symbols.named(elf::Key(miss.symbol))) {
    if (const std::string_view version = elf::version_of(file, symbol).name; symbol.is_exported() && !version.empty()) {
      add_once(versions, std::string(version));
    }
  }
  return versions.empty() ? "" : "has the name only in version " + join(versions, ", ");
}

}  // namespace

Problem lacking(const LoadContext& context, const Faults& faults, ObjectId provider) {
  const ObjectId needer = faults.front()->needer.value_or(0);
  const std::string has = what_it_has(*context.object(provider).file, faults.front()->miss);
  return {.cause = Cause::provider_lacks_it,
          .faults = faults,
          .title = fmt::format("{} does not have {}, which {} needs", titled(context, provider), what_is_missed(faults),
                               titled(context, needer)),
          .explanation = fmt::format(
              "`{}` was built against another version or build of that library, which had it under the same file name.",
              context.name(needer)),
          .evidence = {loaded_row(context, provider, has.empty() ? verdict_on(false, faults) : has)},
          .culprit = context.owned(context.path(provider)),
          .provider = provider,
          .fallbacks = {advice("matching-release", fmt::format("install the version of {} that `{}` was built against",
                                                               known_as(context, provider), context.name(needer))),
                        rebuild_fix(context, needer, fmt::format("against this `{}`", context.name(provider)))}};
}

std::optional<Problem> provider_lacks_it(const LoadContext& context, const FaultGroup& group) {
  if (!group.is_about_contents()) {
    return std::nullopt;
  }
  if (group.expected) {
    // A rule goes by the name alone. A library of the provider's own installation that has the symbol outweighs it.
    const std::optional<Definer> definer =
        group.provider ? std::nullopt : best_definer(context, group, context.path(*group.expected));
    if (definer) {
      return std::nullopt;
    }
    Problem problem = lacking(context, group.faults, *group.expected);
    problem.proves_mismatch = group.provider || is_in(context.direct_needs(group.needer), *group.expected);
    return problem;
  }
  for (const ObjectId loaded : context.direct_needs(group.needer)) {
    if (better_copy(context, loaded, group.faults)) {
      Problem problem = lacking(context, group.faults, loaded);
      problem.proves_mismatch = true;
      return problem;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
