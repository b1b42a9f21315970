#include "ask_rules.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {
namespace {

rules::Facts facts_of(const LoadContext& context, const Problem& problem, bool has_verified_fix) {
  const packages::InstallContext where = target::install_context(context.request, context.target.python.get());
  return {.is_seen = true,
          .cause = problem.cause,
          .has_verified_fix = has_verified_fix,
          .provider = problem.provider ? context.path(*problem.provider) : "",
          .provider_package = problem.provider ? context.package(*problem.provider) : std::nullopt,
          .newest = problem.newest,
          .twin = problem.twin,
          .python = context.target.python ? context.target.python->version : "",
          .machine = elf::machine_name(context.map.runtime.header),
          .installed = [&context](std::string_view name) { return context.installed(name); },
          .exists = [&context](const std::string& path) { return context.request.files().status(path).has_value(); },
          .installers = packages::installers_at(context.request.files(), where),
          .installer_of =
              [&context, where](const Package& package) {
                return packages::installer_of(context.request.files(), where, package);
              }};
}

}  // namespace

std::optional<rules::Advice> ask_rules(const LoadContext& context, const Problem& problem, bool has_verified_fix) {
  constexpr std::size_t k_most_asked = 16;
  rules::Facts facts = facts_of(context, problem, has_verified_fix);
  for (std::size_t i = 0; i < std::min(problem.faults.size(), k_most_asked); ++i) {
    const Fault& fault = *problem.faults[i];
    facts.miss = fault.miss;
    facts.miss.object = fault.needer ? context.path(*fault.needer) : "";
    facts.package = context.owned(facts.miss.object).package;
    if (std::optional<rules::Advice> advice = rules::advise(context.request.rules, facts)) {
      return advice;
    }
  }
  return std::nullopt;
}

bool is_worded_by_rules(Cause cause) {
  constexpr std::array k_causes = {Cause::provider_lacks_it, Cause::provider_too_old, Cause::signature_changed,
                                   Cause::not_installed,     Cause::other_soname,     Cause::unexplained};
  return is_in(k_causes, cause);
}

OwnedFile culprit_of(const LoadContext& context, const Problem& problem, const std::optional<rules::Advice>& advice) {
  const std::optional<ObjectId> needer = problem.faults.front()->needer;
  // Where the disk shows a wrong or a damaged copy, that outranks whom a rule would blame.
  const bool is_settled = problem.cause <= Cause::mixed_releases && problem.cause != Cause::other_soname;
  return advice && advice->blames_object && needer && !is_settled ? context.owned(context.path(*needer))
                                                                  : problem.culprit;
}

void take_advice(Finding& finding, const rules::Advice& advice) {
  finding.rule = advice.rule;
  finding.references = advice.references;
  finding.avoid = advice.avoid.empty() ? finding.avoid : advice.avoid;
  if (!is_worded_by_rules(finding.cause)) {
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
