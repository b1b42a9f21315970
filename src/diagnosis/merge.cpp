#include "merge.h"

#include <algorithm>
#include <map>
#include <set>

#include <functional>
#include <span>
#include <utility>
#include "ask_rules.h"
#include "fixes/fixes.h"
#include "fixes/planner.h"
#include "fixes/trial.h"
#include "fold.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/diagnosis/diagnose.h"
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
  if (advice && advice->leads) {
    return fmt::format("{} {}", advice->rule, advice->title);
  }
  if (advice && (traits_of(problem.cause).wording == Wording::rule)) {
    return fmt::format("{} {} {}", advice->rule, who, advice->title);
  }
  // However many of its parts are loaded from there, it is one release that does not belong.
  if (problem.cause == Cause::mixed_releases && problem.provider) {
    return fmt::format("{} in {}",
                       rules::family_of(context.system.rules, context.name(*problem.provider)).value_or(who),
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
std::vector<Fix> tried(const ProblemGroup& group, std::vector<Fix> candidates) {
  std::vector<Fix> fixes;
  for (Fix& fix : candidates) {
    Fix* earlier = first_where(fixes, [&fix](const Fix& other) { return other.id == fix.id; });
    std::optional<FixStatus> status = earlier != nullptr && earlier->status == FixStatus::verified
                                          ? std::nullopt
                                          : std::optional(FixStatus::verified);
    for (auto occurrence = group.occurrences.begin(); status && occurrence != group.occurrences.end(); ++occurrence) {
      const std::optional<Trial> here =
          try_fix(occurrence->context, group.problem, occurrence->faults, fix, occurrence->also_at_fault);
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
    fix.summary += fix.status == FixStatus::likely ? "; another error will remain" : "";
    fix.summary += fix.hides.empty() ? "" : fmt::format("; this hides `{}` from other programs", fix.hides);
  }
  return fixes;
}

// A change to a variable does not get past the script that sets it anew, so it becomes advice about that script.
void redirect_to_wrapper(const target::LaunchPlan& plan, std::vector<Fix>& fixes) {
  const auto is_overwritten = [&](const Fix& fix) {
    return std::any_of(fix.change.variables.begin(), fix.change.variables.end(),
                       [&](const auto& change) { return is_in(plan.target.overwritten_variables, change.first); });
  };
  const auto first = std::stable_partition(fixes.begin(), fixes.end(), std::not_fn(is_overwritten));
  for (Fix& fix : std::span(first, fixes.end())) {
    const std::string script =
        plan.wrapper.empty() ? "the script or the program that" : fmt::format("`{}`, which", plan.wrapper);
    fix = advice(fix.id,
                 fmt::format("in {} sets {} for it, {}", script, fix.change.variables.begin()->first, fix.summary));
  }
}

// On a cluster, a folder is put on the path by loading its module.
void prefer_modules(const LoadContext& context, std::vector<Fix>& fixes) {
  const auto prepends = std::find_if(fixes.begin(), fixes.end(), [](const Fix& fix) {
    return fix.id == "prepend-path-entry" && fix.change.variables.contains("LD_LIBRARY_PATH");
  });
  const std::string value = prepends != fixes.end() ? prepends->change.variables["LD_LIBRARY_PATH"].value_or("") : "";
  for (const inventory::Modulefile& module :
       value.empty() ? std::vector<inventory::Modulefile>() : context.libraries.modules()) {
    if (is_in(module.folders, value.substr(0, value.find(':')))) {
      Fix fix = advice("load-module", fmt::format("load the module {}", module.name),
                       shell_command({"module", "load", module.name}), FixKind::environment);
      fix.status = FixStatus::likely;
      fixes.insert(std::find_if(fixes.begin(), prepends, [](const Fix& one) { return !one.id.starts_with("drop-"); }),
                   fix);
      return;
    }
  }
}

// Staged files are not on the disk, so a patch to them becomes advice for their build.
void redirect_to_build(const StagedFiles& staged, const Problem& problem, std::vector<Fix>& fixes) {
  // Another package's folder is where it is only on this machine, so a rule's advice is the better one.
  if (problem.cause == Cause::not_on_the_path && !staged.paths.contains(problem.culprit.path) && problem.advice &&
      !problem.advice->fixes.empty()) {
    fixes = problem.advice->fixes;
  }
  for (Fix& fix : fixes) {
    if (first_where(fix.change.patches, [&](const Patch& patch) { return staged.paths.contains(patch.path); }) !=
        nullptr) {
      fix = {.id = fix.id,
             .kind = FixKind::rebuild,
             .summary = "in the wheel's build, " + fix.summary,
             .status = FixStatus::likely};
    }
  }
  std::erase_if(fixes, [](const Fix& fix) { return !fix.change.patches.empty(); });
  std::stable_partition(fixes.begin(), fixes.end(), [](const Fix& fix) { return fix.kind == FixKind::rebuild; });
}

// A rule's fix that fails in simulation may work through what the model cannot see, so it stays `likely`.
std::vector<Fix> with_trials(const ProblemGroup& group, std::vector<Fix> fixes) {
  for (Fix& fix : fixes) {
    if (const std::vector<Fix> left = group.problem.severity == Severity::error && fix.change.can_be_simulated()
                                          ? tried(group, {fix})
                                          : std::vector<Fix>();
        !left.empty() && left.front().status == FixStatus::verified) {
      fix = left.front();
    }
  }
  return fixes;
}

// Two that are tried, then what cures the cause for good, then the other ways round it.
std::vector<Fix> in_order(const ProblemGroup& group, std::vector<Fix> trials,
                          const std::optional<rules::Advice>& advice) {
  const std::ptrdiff_t harmless =
      std::count_if(trials.begin(), trials.end(), [](const Fix& fix) { return fix.hides.empty(); });
  const std::ptrdiff_t most = advice && advice->leads ? 0 : group.problem.always.empty() ? 2 : 1;
  const auto second = trials.begin() + std::min(harmless, most);
  std::vector<Fix> all(trials.begin(), second);
  append(all, group.problem.always);
  append(all, advice ? with_trials(group, advice->fixes) : std::vector<Fix>());
  const auto is_stubbed = [&advice](const Fault* fault) { return advice->stubs.contains(fault->miss.symbol); };
  if (const Faults& faults = group.occurrences.front().faults; advice && group.problem.severity != Severity::note &&
                                                               !faults.empty() &&
                                                               std::all_of(faults.begin(), faults.end(), is_stubbed)) {
    append(all, tried(group, ways_to_stub(group.occurrences.front().context, faults, advice->rule, advice->stubs)));
  }
  all.insert(all.end(), second, trials.end());
  if (!advice || advice->fixes.empty()) {
    append(all, group.problem.fallbacks);
  }
  const LoadContext& context = group.occurrences.front().context;
  redirect_to_wrapper(context.plan, all);
  prefer_modules(context, all);
  std::set<std::string> ids;
  std::erase_if(all, [&ids](const Fix& fix) { return !ids.insert(fix.id).second; });
  if (context.system.staged) {
    redirect_to_build(*context.system.staged, group.problem, all);
  }
  return all;
}

// The module or the program that cannot do without this load.
std::vector<std::string> broken_by(const LoadContext& context) {
  const loader::Open& open = context.load.open;
  const bool is_program = context.plan.launch.executable == context.plan.path;
  if (!open.module.empty() && (open.is_aside || context.plan.module.empty())) {
    return {open.module};
  }
  if (context.plan.module.empty() && !is_program) {
    return {};
  }
  return {context.plan.module.empty() ? std::string(base_name(context.plan.path)) : context.plan.module};
}

void add_what_it_breaks(const ProblemGroup& group, Finding& finding) {
  std::set<std::string> objects;
  std::set<std::tuple<std::string, std::string_view, std::string_view, std::string_view>> misses;
  for (const auto& [context, faults, also_at_fault] : group.occurrences) {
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
  finding.breaks = group.problem.breaks;
  sort_unique(finding.breaks);
  if (finding.objects.empty() && finding.cause == Cause::bad_file && !group.problem.faults.empty()) {
    finding.objects.push_back(finding.culprit);
  }
}

// People think in packages, so a title that names none starts with the one that has the trouble.
std::string with_package(const Finding& finding) {
  const std::optional<Package>& needer =
      finding.objects.empty() ? finding.culprit.package : finding.objects.front().package;
  const std::string title = normal_package_name(finding.title);
  for (const std::optional<Package>& package : {needer, finding.culprit.package}) {
    const std::string name = package ? normal_package_name(package->name) : "";
    if (package && (title.starts_with(name + " ") || contains(title, " " + name + " ") ||
                    contains(title, "`" + name + "`") || title.ends_with(" " + name))) {
      return finding.title;
    }
  }
  return needer && !needer->place.empty() ? fmt::format("{}: {}", name_and_version(*needer), finding.title)
                                          : finding.title;
}

// A stray copy comes first if the problem lies in it or goes away without it. A tested fix of the cause's own comes
// next, unless it only leads to a copy that a missing package should have been.
std::optional<Blame> blame_for(const ProblemGroup& group, bool has_verified_fix, Finding& finding) {
  const LoadContext& context = group.occurrences.front().context;
  if (context.map.objects.empty()) {
    return std::nullopt;
  }
  if (std::optional<StrayCopy> stray = find_stray_copy(context, group.problem)) {
    const std::vector<Fix> left =
        stray->blame.fix.change.can_be_simulated() ? tried(group, {stray->blame.fix}) : std::vector<Fix>();
    const bool cures = !left.empty() && left.front().status == FixStatus::verified;
    if (cures || stray->is_involved) {
      stray->blame.fix = cures ? left.front() : stray->blame.fix;
      finding.rule = general_rule(Cause::shadowed);
      finding.avoid.clear();
      return stray->blame;
    }
  }
  const bool removes_the_cause = has_verified_fix && finding.fixes.front().id.starts_with("drop-");
  return removes_the_cause || context.system.staged ? std::nullopt : blame_packages(context, group.problem);
}

void take_blame(Finding& finding, Blame blame) {
  if (finding.title != blame.title) {
    finding.evidence.push_back({"symptom", std::exchange(finding.title, blame.title)});
  }
  finding.evidence.insert(finding.evidence.begin(), blame.evidence.begin(), blame.evidence.end());
  // The rule speaks of all that can cause this symptom, and the disk has told which it is.
  if (const std::string general = std::exchange(finding.explanation, blame.explanation);
      !finding.rule.starts_with("general/")) {
    finding.evidence.push_back({"in general", finding.rule, general});
  }
  // The file at fault stays where it is known, and is that package's.
  const std::optional<Package>& package = blame.culprit.package;
  const auto is_its = [&](const OwnedFile& file) {
    return file.package && package && file.package->name == package->name;
  };
  const OwnedFile* known = is_its(finding.culprit) ? &finding.culprit : first_where(finding.objects, is_its);
  finding.culprit = blame.culprit.path.empty() && known != nullptr ? *known : blame.culprit;
  if (blame.fix.id.empty()) {
    return;
  }
  const std::string command = packages::command_of(blame.fix);
  std::erase_if(finding.fixes,
                [&](const Fix& fix) { return fix.id == blame.fix.id || packages::command_of(fix) == command; });
  finding.fixes.insert(finding.fixes.begin(), std::move(blame.fix));
}

}  // namespace

ProblemGroup group_of(const LoadContext& context, Problem problem) {
  ProblemGroup group{.problem = std::move(problem)};
  Problem& own = group.problem;
  group.occurrences.push_back({context, own.faults});
  if (own.faults.empty()) {
    group.merge_key = fmt::format("check {} {}", own.title, own.culprit.path);
    return group;
  }
  own.advice = ask_rules(context, own, false);
  own.breaks = own.severity == Severity::error ? broken_by(context) : std::vector<std::string>();
  group.merge_key = merge_key_of(context, own, own.advice);
  return group;
}

std::vector<ProblemGroup> merge_groups(std::vector<ProblemGroup> groups) {
  std::stable_sort(groups.begin(), groups.end(), [](const ProblemGroup& a, const ProblemGroup& b) {
    return std::tie(a.problem.severity, a.problem.cause) < std::tie(b.problem.severity, b.problem.cause);
  });
  std::vector<ProblemGroup> merged;
  std::map<std::string, std::size_t> places;
  for (ProblemGroup& one : groups) {
    const auto [place, is_new] = places.try_emplace(one.merge_key, merged.size());
    if (is_new) {
      merged.push_back(std::move(one));
    } else if (ProblemGroup& first = merged[place->second]; first.problem.severity == one.problem.severity) {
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
      append(first.problem.breaks, one.problem.breaks);
      if (one.problem.faults.empty()) {
        widen(first.problem, one.problem);
      }
    }
  }
  // What else does not load in a package that is broken follows from that, as a rule.
  std::set<std::string> broken;
  std::erase_if(merged, [&broken](const ProblemGroup& group) {
    bool follows = group.problem.severity == Severity::note && !group.problem.faults.empty();
    for (const Occurrence& occurrence : group.occurrences) {
      const std::optional<Package> owner = occurrence.context.owned(occurrence.context.load.open.name).package;
      if (owner && group.problem.severity == Severity::error) {
        broken.insert(key_of(*owner));
      }
      follows = follows && owner && broken.contains(key_of(*owner));
    }
    return follows;
  });
  return merged;
}

Finding conclude(const ProblemGroup& group) {
  const Problem& problem = group.problem;
  const LoadContext& context = group.occurrences.front().context;
  std::vector<Fix> trials =
      group.problem.severity == Severity::note ? std::vector<Fix>() : tried(group, problem.trials);
  // Rules may speak otherwise once a fix is verified.
  const bool has_verified_fix = !trials.empty() && trials.front().status == FixStatus::verified &&
                                trials.front().hides.empty() && !(problem.advice && problem.advice->leads);
  const bool is_optional = problem.severity == Severity::note && !problem.faults.empty();
  const bool asks_again = has_verified_fix && !problem.faults.empty();
  const std::optional<rules::Advice> advice =
      asks_again ? ask_rules(context, problem, has_verified_fix) : problem.advice;

  Finding finding{.rule = problem.rule.empty() ? general_rule(problem.cause) : problem.rule,
                  .cause = problem.cause,
                  .severity = group.problem.severity,
                  .confidence = problem.confidence,
                  .title = problem.title,
                  .explanation = problem.explanation,
                  .evidence = problem.evidence,
                  .objects = problem.objects,
                  .misses = problem.misses,
                  .fallout = group.fallout,
                  .culprit = culprit_of(context, problem, advice),
                  .fixes = in_order(group, std::move(trials), advice),
                  .avoid = problem.avoid};
  add_what_it_breaks(group, finding);
  if (advice) {
    take_advice(finding, *advice);
  }
  const std::optional<Blame> blame = finding.is_error() ? blame_for(group, has_verified_fix, finding) : std::nullopt;
  if (blame) {
    take_blame(finding, *blame);
  }
  if (context.system.staged) {
    finding.evidence.push_back({"wheel", context.system.staged->origin});
  }
  if (is_optional) {
    const std::size_t others = finding.objects.empty() ? 0 : finding.objects.size() - 1;
    finding.title = fmt::format("optional `{}`{} not load: {}", base_name(context.load.open.name),
                                others == 0 ? " does" : fmt::format(" and {} more do", others), finding.title);
  }
  finding.title = blame ? finding.title : with_package(finding);
  return finding;
}

}  // namespace symdoctor::diagnosis
