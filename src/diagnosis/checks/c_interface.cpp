// An extension that was built for another release of a package's C interface than is installed.

#include "c_interfaces.h"
#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

std::optional<InterfaceNeed> need_of(const LoadContext& context, ObjectId id) {
  return interface_need(context, context.object(id).path, *context.object(id).file);
}

bool is_too_new(const InterfaceNeed& need) {
  return !satisfies(release_of(need.provider.version), need.ceiling);
}

// Moves the package of the interface if every pin allows that, else the one that was built for it.
Fix way_to_match(const LoadContext& context, const InterfaceNeed& need) {
  const Package& provider = need.provider;
  const std::optional<Package>& user = need.user;
  if (const std::optional<std::string> allowed =
          provider.is_irreplaceable() ? std::nullopt : within_all_pins(context, provider, need.constraint())) {
    return install_fix(context, provider,
                       fmt::format("install a {} that {} was built for", provider.name, user ? user->name : "it"),
                       {spec_of({provider.name, *allowed})});
  }
  if (!user || user->is_irreplaceable()) {
    return advice("rebuild", "rebuild it against " + name_and_version(provider), "", FixKind::rebuild);
  }
  const bool goes_up = is_too_new(need);
  const std::string bound =
      rules::cell_of(context.system.rules, goes_up ? "first-for-c-interface" : "last-for-c-interface",
                     provider.name + " " + normal_package_name(user->name))
          .value_or((goes_up ? ">" : "<") + release_of(user->version));
  return install_fix(context, *user,
                     fmt::format("{} {}, since other packages need {}", goes_up ? "upgrade" : "downgrade", user->name,
                                 name_and_version(provider)),
                     {spec_of({user->name, within_all_pins(context, *user, bound).value_or(bound)}),
                      provider.name + "==" + provider.version});
}

// A package may build one module for another release of the provider than the rest, and import it only under that
// release, as h5py does for NumPy 2's strings. It then declares both releases fit.
bool is_for_another_release(const LoadContext& context, const InterfaceNeed& need) {
  const auto is_breached = [&](const Requirement& declared) {
    return declared.name == need.provider.name && !satisfies(release_of(need.provider.version), declared.constraint);
  };
  const auto is_fit_sibling = [&](ObjectId id) {
    const std::optional<InterfaceNeed> other = need_of(context, id);
    return other && other->user && other->user->name == need.user->name && other->is_met();
  };
  return need.user && !any_of(need.user->requirements, is_breached) && any_of(context.map.order, is_fit_sibling);
}

Problem mismatch_in(const LoadContext& context, ObjectId id, const loader::Open& open, const InterfaceNeed& need) {
  const std::string needed = need.provider.name + need.constraint();
  const std::string& module = context.plan.module.empty() ? open.module : context.plan.module;
  const bool is_late = open.is_aside || open.on_failure != OnFailure::fatal;
  return {.cause = Cause::c_interface,
          .title = fmt::format("{} was built for {} {}, but {} is installed", titled(context, id),
                               is_too_new(need) ? "an older" : "a newer", need.provider.name,
                               name_and_version(need.provider)),
          .explanation = std::string(
              trim(fmt::format("Its compiled code needs {}. {}", needed, is_too_new(need) ? need.symptom : ""))),
          .evidence = {{"built for", needed, context.path(id)}},
          .culprit = {"", need.provider},
          .always = {way_to_match(context, need)},
          .severity = need.is_certain ? Severity::error : Severity::warning,
          .verdict = need.is_certain && is_late ? Verdict::fails_later : Verdict::loads,
          .objects = {{context.path(id), need.user}},
          .breaks = std::vector(module.empty() ? 0 : 1, module)};
}

}  // namespace

std::vector<Problem> c_interface(const LoadContext& context) {
  std::vector<Problem> problems;
  std::vector<std::string> told;
  for (ObjectId id = 0; id < context.map.objects.size() && context.plan.python; ++id) {
    const loader::Object& object = context.object(id);
    const loader::Open& open = context.map.loads[object.load].open;
    // An import under a `try` only loses a speed-up.
    const bool is_needed =
        object.load != 0 && (open.on_failure <= OnFailure::swallowed || (open.is_aside && !open.module.empty()));
    const std::optional<InterfaceNeed> need =
        is_needed && !is_under(object.path, context.plan.python->stdlib + "/lib-dynload") ? need_of(context, id)
                                                                                          : std::nullopt;
    if (!need || need->is_met() || is_in(told, titled(context, id)) ||
        (open.is_aside && (!need->is_certain || is_for_another_release(context, *need)))) {
      continue;
    }
    told.push_back(titled(context, id));
    problems.push_back(mismatch_in(context, id, open, *need));
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
