#include "merge.h"

#include <algorithm>
#include <map>
#include <set>

#include <functional>
#include <span>
#include "ask_rules.h"
#include "fixes/fixes.h"
#include "fixes/trial.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {
namespace {

std::string key_of(const Package& package) {
  return package.place + "/" + package.name;
}

std::string merge_key_of(const LoadContext& context, const Problem& problem,
                         const std::optional<rules::Advice>& advice) {
  const OwnedFile culprit = culprit_of(context, problem, advice);
  const Fault& fault = *problem.faults.front();
  // The files of one package were built together, so what is wrong with one is wrong with the others.
  const bool blames_build = fault.needer && culprit.package && culprit.path == context.path(*fault.needer);
  const std::string who = blames_build ? key_of(*culprit.package) : culprit.path;
  if (advice && is_worded_by_rules(problem.cause)) {
    return fmt::format("{} {} {}", advice->rule, who, advice->title);
  }
  // However many of its parts are loaded from there, it is one release that does not belong.
  if (problem.cause == Cause::mixed_releases && problem.provider) {
    return fmt::format("{} in {}",
                       rules::family_of(context.request.rules, context.name(*problem.provider)).value_or(who),
                       dir_name(culprit.path));
  }
  const bool is_about_a_name = fault.miss.kind == MissKind::library && problem.cause != Cause::wrong_libc;
  // Libraries that are missed in one folder are one forgotten search path.
  const std::string what = problem.cause == Cause::not_on_the_path && problem.trials.size() > 1
                               ? std::string(dir_name(who))
                               : who + (is_about_a_name ? fault.request : "");
  return fmt::format("{} {}", name_of(problem.cause), what);
}

// The fixes that help at every occurrence, with the weakest status that they earn. Of equal ids the first is kept.
std::vector<Fix> tried(const ProblemGroup& open, std::vector<Fix> candidates) {
  std::vector<Fix> fixes;
  for (Fix& fix : candidates) {
    Fix* earlier = first_where(fixes, [&fix](const Fix& other) { return other.id == fix.id; });
    std::optional<FixStatus> status = earlier != nullptr && earlier->status == FixStatus::verified
                                          ? std::nullopt
                                          : std::optional(FixStatus::verified);
    for (auto occurrence = open.occurrences.begin(); status && occurrence != open.occurrences.end(); ++occurrence) {
      const std::optional<Trial> here =
          try_fix(occurrence->context, occurrence->faults, fix, occurrence->also_at_fault);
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
void redirect_to_wrapper(const target::LaunchPlan& target, std::vector<Fix>& fixes) {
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
std::vector<Fix> in_order(const ProblemGroup& open, std::vector<Fix> trials,
                          const std::optional<rules::Advice>& advice) {
  const std::ptrdiff_t harmless =
      std::count_if(trials.begin(), trials.end(), [](const Fix& fix) { return fix.hides.empty(); });
  const auto second = trials.begin() + std::min<std::ptrdiff_t>(harmless, open.problem.always.empty() ? 2 : 1);
  std::vector<Fix> all(trials.begin(), second);
  append(all, open.problem.always);
  append(all, advice ? advice->fixes : std::vector<Fix>());
  const auto is_stubbed = [&advice](const Fault* fault) { return advice->stubs.contains(fault->miss.symbol); };
  if (const Faults& faults = open.occurrences.front().faults;
      advice && open.severity != Severity::note && std::all_of(faults.begin(), faults.end(), is_stubbed)) {
    append(all, tried(open, ways_to_stub(open.occurrences.front().context, faults, advice->rule, advice->stubs)));
  }
  all.insert(all.end(), second, trials.end());
  if (!advice || advice->fixes.empty()) {
    append(all, open.problem.fallbacks);
  }
  redirect_to_wrapper(open.occurrences.front().context.target, all);
  std::set<std::string> ids;
  std::erase_if(all, [&ids](const Fix& fix) { return !ids.insert(fix.id).second; });
  return all;
}

// The module or the program that cannot do without this load.
std::vector<std::string> broken_by(const LoadContext& context) {
  const loader::Open& open = context.load.open;
  const bool is_program = context.target.launch.executable == context.target.path;
  if (!open.module.empty() && (open.is_aside || context.target.module.empty())) {
    return {open.module};
  }
  if (context.target.module.empty() && !is_program) {
    return {};
  }
  return {context.target.module.empty() ? std::string(base_name(context.target.path)) : context.target.module};
}

void add_what_it_breaks(const ProblemGroup& open, Finding& finding) {
  std::set<std::string> objects;
  std::set<std::tuple<std::string, std::string_view, std::string_view, std::string_view>> misses;
  for (const auto& [context, faults, also_at_fault] : open.occurrences) {
    for (const Fault* fault : faults) {
      // What a program opens by path is its own business, not a need of the program.
      const bool is_the_open = &context.load != &context.map.loads.front() && !context.load.object;
      const std::string object =
          fault->needer && (!is_the_open || *fault->needer != 0) ? context.path(*fault->needer) : "";
      if (!object.empty() && objects.insert(object).second) {
        finding.objects.push_back(context.owned(object));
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

ProblemGroup group_of(const LoadContext& context, Problem problem, Severity severity) {
  // A package's optional parts, each without its own back end, are one remark.
  const std::optional<Package> owner =
      severity == Severity::note ? context.owned(context.load.open.name).package : std::nullopt;
  std::optional<rules::Advice> advice = owner ? std::nullopt : ask_rules(context, problem, false);
  std::string key = owner ? "optional " + key_of(*owner) : merge_key_of(context, problem, advice);
  Faults faults = problem.faults;
  return {.problem = std::move(problem),
          .severity = severity,
          .advice = std::move(advice),
          .merge_key = std::move(key),
          .occurrences = {{context, std::move(faults)}},
          .breaks = severity == Severity::error ? broken_by(context) : std::vector<std::string>()};
}

std::vector<ProblemGroup> merge_groups(std::vector<ProblemGroup> groups) {
  // The sharpest problem of a cause speaks for it, and one that is an error before one that is not.
  std::stable_sort(groups.begin(), groups.end(), [](const ProblemGroup& a, const ProblemGroup& b) {
    return std::tie(a.severity, a.problem.cause) < std::tie(b.severity, b.problem.cause);
  });
  std::vector<ProblemGroup> merged;
  std::map<std::string, std::size_t> places;
  for (ProblemGroup& one : groups) {
    const auto [place, is_new] = places.try_emplace(one.merge_key, merged.size());
    if (is_new) {
      merged.push_back(std::move(one));
    } else if (ProblemGroup& first = merged[place->second]; first.severity == one.severity) {
      for (Occurrence& occurrence : one.occurrences) {
        const auto is_same_launch = [&](const Occurrence& other) {
          return &other.context.map == &occurrence.context.map;
        };
        if (Occurrence* same = first_where(first.occurrences, is_same_launch)) {
          append(same->faults, occurrence.faults);
        } else {
          first.occurrences.push_back(std::move(occurrence));
        }
      }
      append(first.fallout, one.fallout);
      append(first.breaks, one.breaks);
    }
  }
  return merged;
}

Finding conclude(const ProblemGroup& open) {
  const Problem& problem = open.problem;
  const LoadContext& context = open.occurrences.front().context;
  std::vector<Fix> trials = open.severity == Severity::note ? std::vector<Fix>() : tried(open, problem.trials);
  // Rules may speak otherwise once a fix is verified.
  const bool has_verified_fix =
      !trials.empty() && trials.front().status == FixStatus::verified && trials.front().hides.empty();
  const std::optional<rules::Advice> advice =
      has_verified_fix || open.severity == Severity::note ? ask_rules(context, problem, has_verified_fix) : open.advice;
  Finding finding{.rule = general_rule(problem.cause),
                  .cause = problem.cause,
                  .severity = open.severity,
                  .confidence = problem.confidence,
                  .title = problem.title,
                  .explanation = problem.explanation,
                  .evidence = problem.evidence,
                  .fallout = open.fallout,
                  .culprit = culprit_of(context, problem, advice),
                  .fixes = in_order(open, std::move(trials), advice),
                  .avoid = problem.avoid};
  add_what_it_breaks(open, finding);
  if (advice) {
    take_advice(finding, *advice);
  }
  if (open.severity == Severity::note) {
    const std::size_t others = finding.objects.empty() ? 0 : finding.objects.size() - 1;
    finding.title = fmt::format("optional `{}`{} not load: {}", base_name(context.load.open.name),
                                others == 0 ? " does" : fmt::format(" and {} more do", others), finding.title);
  }
  return finding;
}

}  // namespace symdoctor::diagnosis
