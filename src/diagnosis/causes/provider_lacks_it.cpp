// The library that the symbol's version or a rule names is loaded, and has no such thing.

#include "causes.h"
#include "clues.h"
#include "remedies.h"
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

Account lacking(const Scene& scene, const Faults& faults, ObjectId provider) {
  const ObjectId needer = faults.front()->needer.value_or(0);
  const std::string has = what_it_has(*scene.object(provider).file, faults.front()->miss);
  return {.cause = Cause::provider_lacks_it,
          .faults = faults,
          .title = fmt::format("`{}` does not have {}", scene.name(provider), what_is_missed(faults)),
          .explanation = fmt::format(
              "`{}` was built against another release or build of that library, which had it under the same file name.",
              scene.name(needer)),
          .evidence = {loaded_row(scene, provider, has.empty() ? verdict_on(false, faults) : has)},
          .culprit = scene.owned(scene.path(provider)),
          .provider = provider,
          .fallbacks = {advice("matching-release", fmt::format("install the release of {} that `{}` was built against",
                                                               known_as(scene, provider), scene.name(needer))),
                        rebuild_fix(scene, needer, fmt::format("against this `{}`", scene.name(provider)))}};
}

std::optional<Account> provider_lacks_it(const Scene& scene, const Complaint& complaint) {
  if (!complaint.is_about_contents()) {
    return std::nullopt;
  }
  if (complaint.expected) {
    // A rule goes by the name alone. A library of the provider's own installation that has the symbol outweighs it.
    const std::optional<Definer> definer =
        complaint.provider ? std::nullopt : best_definer(scene, complaint, scene.path(*complaint.expected));
    if (definer) {
      return std::nullopt;
    }
    Account account = lacking(scene, complaint.faults, *complaint.expected);
    account.proves_mismatch = complaint.provider || is_in(scene.direct_needs(complaint.needer), *complaint.expected);
    return account;
  }
  for (const ObjectId loaded : scene.direct_needs(complaint.needer)) {
    if (better_copy(scene, loaded, complaint.faults)) {
      Account account = lacking(scene, complaint.faults, loaded);
      account.proves_mismatch = true;
      return account;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
