#include "cases.h"

#include <algorithm>
#include <map>
#include <set>

#include <functional>
#include <span>
#include "consult.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"
#include "trial.h"

namespace symdoctor::diagnosis {
namespace {

std::string key_of(const Package& package) {
  return package.place + "/" + package.name;
}

std::string fold_key_of(const Scene& scene, const Account& account, const std::optional<rules::Advice>& advice) {
  const OwnedFile culprit = culprit_of(scene, account, advice);
  const Fault& fault = *account.faults.front();
  // The files of one package were built together, so what is wrong with one is wrong with the others.
  const bool blames_build = fault.needer && culprit.package && culprit.path == scene.path(*fault.needer);
  const std::string who = blames_build ? key_of(*culprit.package) : culprit.path;
  if (advice && leaves_the_story_to_rules(account.cause)) {
    return fmt::format("{} {} {}", advice->rule, who, advice->title);
  }
  // However many of its parts are loaded from there, it is one release that does not belong.
  if (account.cause == Cause::mixed_releases && account.provider) {
    return fmt::format("{} in {}", rules::family_of(scene.request.rules, scene.name(*account.provider)).value_or(who),
                       dir_name(culprit.path));
  }
  const bool is_about_a_name = fault.miss.kind == MissKind::library && account.cause != Cause::wrong_libc;
  // Libraries that are missed in one folder are one forgotten search path.
  const std::string what = account.cause == Cause::not_on_the_path && account.trials.size() > 1
                               ? std::string(dir_name(who))
                               : who + (is_about_a_name ? fault.request : "");
  return fmt::format("{} {}", name_of(account.cause), what);
}

// The fixes that help at every sighting, with the weakest status that they earn. Of equal ids the first is kept.
std::vector<Fix> tried(const Case& open, std::vector<Fix> candidates) {
  std::vector<Fix> fixes;
  for (Fix& fix : candidates) {
    Fix* earlier = first_where(fixes, [&fix](const Fix& other) { return other.id == fix.id; });
    std::optional<FixStatus> status = earlier != nullptr && earlier->status == FixStatus::verified
                                          ? std::nullopt
                                          : std::optional(FixStatus::verified);
    for (auto sighting = open.sightings.begin(); status && sighting != open.sightings.end(); ++sighting) {
      const std::optional<Trial> here = try_fix(sighting->scene, sighting->faults, fix, sighting->also_at_fault);
      status = here ? std::max(status, std::optional(here->status)) : std::nullopt;
      fix.hides = here && fix.hides.empty() ? here->hides : fix.hides;
    }
    fix.status = status.value_or(FixStatus::manual);
    if (status && earlier == nullptr) {
      fixes.push_back(std::move(fix));
    } else if (status == FixStatus::verified) {
      *earlier = std::move(fix);
    }
  }
  std::stable_sort(fixes.begin(), fixes.end(), [](const Fix& a, const Fix& b) {
    return std::pair(!a.hides.empty(), a.status) < std::pair(!b.hides.empty(), b.status);
  });
  for (Fix& fix : fixes) {
    fix.summary += fix.status == FixStatus::likely ? "; that cures this fault, and another remains" : "";
    fix.summary += fix.hides.empty() ? "" : fmt::format("; that hides `{}` from whatever needs it", fix.hides);
  }
  return fixes;
}

// A change to a variable does not get past the script that sets it anew, so it becomes advice about that script.
void redirect_to_wrapper(const intake::Target& target, std::vector<Fix>& fixes) {
  const auto is_overwritten = [&](const Fix& fix) {
    return std::any_of(fix.environment.begin(), fix.environment.end(),
                       [&](const auto& change) { return is_in(target.overwritten_variables, change.first); });
  };
  const auto first = std::stable_partition(fixes.begin(), fixes.end(), std::not_fn(is_overwritten));
  for (Fix& fix : std::span(first, fixes.end())) {
    fix = advice(fix.id, fmt::format("in the script or the program that sets {} for it, {}",
                                     fix.environment.begin()->first, fix.summary));
  }
}

// Two that are tried, then what cures the cause for good, then the other ways round it.
std::vector<Fix> in_order(const Case& open, std::vector<Fix> trials, const std::optional<rules::Advice>& advice) {
  const std::ptrdiff_t harmless =
      std::count_if(trials.begin(), trials.end(), [](const Fix& fix) { return fix.hides.empty(); });
  const auto second = trials.begin() + std::min<std::ptrdiff_t>(harmless, open.account.always.empty() ? 2 : 1);
  std::vector<Fix> all(trials.begin(), second);
  append(all, open.account.always);
  append(all, advice ? advice->fixes : std::vector<Fix>());
  const auto is_stubbed = [&advice](const Fault* fault) { return advice->stubs.contains(fault->miss.symbol); };
  if (const Faults& faults = open.sightings.front().faults;
      advice && open.severity != Severity::note && std::all_of(faults.begin(), faults.end(), is_stubbed)) {
    append(all, tried(open, ways_to_stub(open.sightings.front().scene, faults, advice->rule, advice->stubs)));
  }
  all.insert(all.end(), second, trials.end());
  if (!advice || advice->fixes.empty()) {
    append(all, open.account.fallbacks);
  }
  redirect_to_wrapper(open.sightings.front().scene.target, all);
  std::set<std::string> ids;
  std::erase_if(all, [&ids](const Fix& fix) { return !ids.insert(fix.id).second; });
  return all;
}

// The module or the program that cannot do without this load.
std::vector<std::string> broken_by(const Scene& scene) {
  const loader::Open& open = scene.load.open;
  const bool is_program = scene.target.launch.executable == scene.target.path;
  if (!open.module.empty() && (open.is_aside || scene.target.module.empty())) {
    return {open.module};
  }
  if (scene.target.module.empty() && !is_program) {
    return {};
  }
  return {scene.target.module.empty() ? std::string(base_name(scene.target.path)) : scene.target.module};
}

void add_what_it_breaks(const Case& open, Finding& finding) {
  std::set<std::string> objects;
  std::set<std::tuple<std::string, std::string_view, std::string_view, std::string_view>> misses;
  for (const auto& [scene, faults, also_at_fault] : open.sightings) {
    for (const Fault* fault : faults) {
      // What a program opens by path is its own business, not a need of the program.
      const bool is_the_open = &scene.load != &scene.map.loads.front() && !scene.load.object;
      const std::string object =
          fault->needer && (!is_the_open || *fault->needer != 0) ? scene.path(*fault->needer) : "";
      if (!object.empty() && objects.insert(object).second) {
        finding.objects.push_back(scene.owned(object));
      }
      if (misses.emplace(object, fault->miss.symbol, fault->miss.version, base_name(fault->miss.library)).second) {
        finding.misses.push_back(fault->miss);
      }
    }
  }
  finding.breaks = open.breaks;
  sort_unique(finding.breaks);
  if (finding.objects.empty() && finding.cause == Cause::bad_file) {
    finding.objects.push_back(finding.culprit);
  }
}

}  // namespace

Case open_case(const Scene& scene, Account account, Severity severity) {
  // A package's optional parts, each without its own back end, are one remark.
  const std::optional<Package> owner =
      severity == Severity::note ? scene.owned(scene.load.open.name).package : std::nullopt;
  std::optional<rules::Advice> advice = owner ? std::nullopt : ask_rules(scene, account, false);
  std::string key = owner ? "optional " + key_of(*owner) : fold_key_of(scene, account, advice);
  Faults faults = account.faults;
  return {.account = std::move(account),
          .severity = severity,
          .advice = std::move(advice),
          .fold_key = std::move(key),
          .sightings = {{scene, std::move(faults)}},
          .breaks = severity == Severity::error ? broken_by(scene) : std::vector<std::string>()};
}

std::vector<Case> fold(std::vector<Case> cases) {
  // The sharpest account of a cause speaks for it, and one that is an error before one that is not.
  std::stable_sort(cases.begin(), cases.end(), [](const Case& a, const Case& b) {
    return std::tie(a.severity, a.account.cause) < std::tie(b.severity, b.account.cause);
  });
  std::vector<Case> folded;
  std::map<std::string, std::size_t> places;
  for (Case& one : cases) {
    const auto [place, is_new] = places.try_emplace(one.fold_key, folded.size());
    if (is_new) {
      folded.push_back(std::move(one));
    } else if (Case& first = folded[place->second]; first.severity == one.severity) {
      for (Sighting& sighting : one.sightings) {
        const auto is_same_launch = [&](const Sighting& other) { return &other.scene.map == &sighting.scene.map; };
        if (Sighting* same = first_where(first.sightings, is_same_launch)) {
          append(same->faults, sighting.faults);
        } else {
          first.sightings.push_back(std::move(sighting));
        }
      }
      append(first.fallout, one.fallout);
      append(first.breaks, one.breaks);
    }
  }
  return folded;
}

Finding conclude(const Case& open) {
  const Account& account = open.account;
  const Scene& scene = open.sightings.front().scene;
  std::vector<Fix> trials = open.severity == Severity::note ? std::vector<Fix>() : tried(open, account.trials);
  // Rules may speak otherwise once a fix is verified.
  const bool has_verified_fix =
      !trials.empty() && trials.front().status == FixStatus::verified && trials.front().hides.empty();
  const std::optional<rules::Advice> advice =
      has_verified_fix || open.severity == Severity::note ? ask_rules(scene, account, has_verified_fix) : open.advice;
  Finding finding{.rule = general_rule(account.cause),
                  .cause = account.cause,
                  .severity = open.severity,
                  .confidence = account.confidence,
                  .title = account.title,
                  .explanation = account.explanation,
                  .evidence = account.evidence,
                  .fallout = open.fallout,
                  .culprit = culprit_of(scene, account, advice),
                  .fixes = in_order(open, std::move(trials), advice),
                  .avoid = account.avoid};
  add_what_it_breaks(open, finding);
  if (advice) {
    take_advice(finding, *advice);
  }
  if (open.severity == Severity::note) {
    const std::size_t others = finding.objects.empty() ? 0 : finding.objects.size() - 1;
    finding.title = fmt::format("optional `{}`{} not load: {}", base_name(scene.load.open.name),
                                others == 0 ? " does" : fmt::format(" and {} more do", others), finding.title);
  }
  return finding;
}

}  // namespace symdoctor::diagnosis
