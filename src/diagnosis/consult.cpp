#include "consult.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {
namespace {

rules::Facts facts_of(const Scene& scene, const Account& account, bool has_verified_fix) {
  const packages::Whereabouts where = intake::whereabouts(scene.request, scene.target.python.get());
  return {.is_seen = true,
          .cause = account.cause,
          .has_verified_fix = has_verified_fix,
          .provider = account.provider ? scene.path(*account.provider) : "",
          .provider_package = account.provider ? scene.package(*account.provider) : std::nullopt,
          .newest = account.newest,
          .twin = account.twin,
          .python = scene.target.python ? scene.target.python->version : "",
          .machine = elf::machine_name(scene.map.runtime.header),
          .installed = [&scene](std::string_view name) { return scene.installed(name); },
          .exists = [&scene](const std::string& path) { return scene.request.files().status(path).has_value(); },
          .installers = packages::installers_at(scene.request.files(), where),
          .installer_of =
              [&scene, where](const Package& package) {
                return packages::installer_of(scene.request.files(), where, package);
              }};
}

}  // namespace

std::optional<rules::Advice> ask_rules(const Scene& scene, const Account& account, bool has_verified_fix) {
  constexpr std::size_t k_most_asked = 16;
  rules::Facts facts = facts_of(scene, account, has_verified_fix);
  for (std::size_t i = 0; i < std::min(account.faults.size(), k_most_asked); ++i) {
    const Fault& fault = *account.faults[i];
    facts.miss = fault.miss;
    facts.miss.object = fault.needer ? scene.path(*fault.needer) : "";
    facts.package = scene.owned(facts.miss.object).package;
    if (std::optional<rules::Advice> advice = rules::advise(scene.request.rules, facts)) {
      return advice;
    }
  }
  return std::nullopt;
}

bool leaves_the_story_to_rules(Cause cause) {
  constexpr std::array k_causes = {Cause::provider_lacks_it, Cause::provider_too_old, Cause::signature_changed,
                                   Cause::not_installed,     Cause::other_soname,     Cause::unexplained};
  return is_in(k_causes, cause);
}

OwnedFile culprit_of(const Scene& scene, const Account& account, const std::optional<rules::Advice>& advice) {
  const std::optional<ObjectId> needer = account.faults.front()->needer;
  // Where the disk shows a wrong or a damaged copy, that outranks whom a rule would blame.
  const bool is_settled = account.cause <= Cause::mixed_releases && account.cause != Cause::other_soname;
  return advice && advice->blames_object && needer && !is_settled ? scene.owned(scene.path(*needer)) : account.culprit;
}

void take_advice(Finding& finding, const rules::Advice& advice) {
  finding.rule = advice.rule;
  finding.references = advice.references;
  finding.avoid = advice.avoid.empty() ? finding.avoid : advice.avoid;
  if (!leaves_the_story_to_rules(finding.cause)) {
    // For these the disk's own words are a general lesson, which the rule tells better.
    const bool is_lesson = finding.cause == Cause::string_abi || finding.cause == Cause::mixed_releases ||
                           finding.cause == Cause::refused || finding.cause == Cause::wrong_libc;
    finding.explanation =
        (is_lesson || finding.explanation.empty() ? "" : finding.explanation + " ") + advice.explanation;
    return;
  }
  finding.title = advice.title;
  finding.explanation = advice.explanation;
  if (finding.cause == Cause::unexplained) {
    finding.cause = advice.cause;
    finding.confidence = std::max(advice.confidence, Confidence::likely);
  }
}

}  // namespace symdoctor::diagnosis
