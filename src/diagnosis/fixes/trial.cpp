#include "fixes/trial.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "fixes/side_effects.h"
#include "simulate.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::diagnosis {
namespace {

using loader::LinkMap;
using loader::Load;

// A miss apart from where the files lie, which a fix changes.
using Gist = std::tuple<MissKind, std::string_view, std::string_view, std::string_view>;

Gist gist_of(const Miss& miss) {
  return {miss.kind, base_name(miss.object), miss.kind == MissKind::symbol ? miss.symbol : base_name(miss.library),
          miss.version};
}

// What the launch did before the fix.
struct Before {
  std::set<Gist> misses;
  std::set<std::string_view> opened;
  std::set<std::string_view> opened_well;
};

Before survey(const LinkMap& map) {
  Before before;
  for (const Load& load : map.loads) {
    before.opened.insert(load.open.name);
    if (load.faults.empty()) {
      before.opened_well.insert(load.open.name);
    }
    for (const Fault& fault : load.faults) {
      before.misses.insert(gist_of(fault.miss));
    }
  }
  return before;
}

// The names that are opened on use. The broken launch may never have got as far as opening them.
bool loses_a_late_library(const rules::RuleSet& rules, const LinkMap& before, const LinkMap& after) {
  std::vector<std::string> names;
  for (const rules::OpensRule& rule : rules.loading().opens) {
    std::copy_if(rule.names.begin(), rule.names.end(), std::back_inserter(names),
                 [](const std::string& name) { return !contains(name, "{"); });
  }
  for (const Load& load : after.loads) {
    for (const Fault& fault : load.faults) {
      if (fault.miss.kind == MissKind::library) {
        add_once(names, fault.request);
      }
    }
  }
  const auto is_found = [](const LinkMap& map, const std::string& name) {
    const std::vector<loader::Attempt> attempts = loader::trace_search(map, 0, name, loader::Trace::files);
    const loader::Attempt* decided = loader::deciding_attempt(attempts);
    return decided != nullptr && decided->outcome == loader::Outcome::usable;
  };
  return any_of(names, [&](const std::string& name) { return is_found(before, name) && !is_found(after, name); });
}

// The parts of glibc share private data with their own loader. Under another they bind well, and crash.
bool brings_another_glibc(const LinkMap& before, const LinkMap& after) {
  const auto home = [](const LinkMap& map, ObjectId id) { return std::string(dir_name(loader::real_path(map, id))); };
  return any_of(after.order, [&](ObjectId id) {
    const elf::File& file = *after.objects[id].file;
    const bool is_part =
        any_of(file.version_needs, [](const elf::VersionNeed& need) { return need.name == "GLIBC_PRIVATE"; });
    const auto is_same_file = [&file](const loader::Object& object) { return object.file == &file; };
    return is_part && home(after, id) != home(after, loader::k_interpreter) && !any_of(before.objects, is_same_file);
  });
}

// A preload comes before all opens, and in every program, so it must not lean on what this one opens later.
bool preload_leans_on_later_opens(loader::Launch launch, const Before& before) {
  launch.opens.clear();
  const LinkMap start = loader::resolve(std::move(launch));
  const std::vector<Fault>& faults = start.loads.front().faults;
  return any_of(faults, [&](const Fault& fault) {
    return fault.is_lazy && !fault.is_fallout && !before.misses.contains(gist_of(fault.miss));
  });
}

bool is_added(const Fix& fix, const std::string& library) {
  return any_of(fix.change.patches, [&](const Patch& patch) { return patch.value == library; });
}

// A release renames its files, so a problem is known by its cause and its package.
bool is_same_problem(const Problem& a, const Problem& b) {
  const auto who = [](const Problem& one) { return one.culprit.package ? one.culprit.package->name : one.title; };
  return a.cause == b.cause && who(a) == who(b);
}

// What the checks make of the fix. A module that has merely gone out of sight is not cured.
std::optional<FixStatus> judge_by_checks(const LoadContext& context, const Problem& cured, const Simulation& after) {
  const auto is_new_module = [&](const std::string& module) { return !is_in(context.plan.unseen_modules, module); };
  if (any_of(after.plan.unseen_modules, is_new_module) && cured.faults.empty()) {
    return std::nullopt;
  }
  FixStatus status = FixStatus::verified;
  for (const Problem& problem : after.problems) {
    if (cured.faults.empty() && is_same_problem(problem, cured)) {
      return std::nullopt;
    }
    status = problem.severity == Severity::error ? FixStatus::likely : status;
  }
  return status;
}

}  // namespace

std::optional<Trial> try_fix(const LoadContext& context, const Problem& problem, const Faults& faults, const Fix& fix,
                             const std::vector<std::string>& also_at_fault) {
  const std::optional<Simulation> simulation =
      simulate(context, fix.change, faults.empty() ? Checks::all : Checks::failures);
  const std::optional<FixStatus> by_checks = simulation ? judge_by_checks(context, problem, *simulation) : std::nullopt;
  if (!by_checks) {
    return std::nullopt;
  }
  const loader::Launch& launch = simulation->plan.launch;
  const LinkMap& after = simulation->map;
  if (after.objects.size() <= loader::k_interpreter ||
      after.loads.front().warnings.size() > context.map.loads.front().warnings.size() ||
      brings_another_glibc(context.map, after) ||
      (fix.change.variables.contains("LD_LIBRARY_PATH") &&
       loses_a_late_library(context.system.rules, context.map, after))) {
    return std::nullopt;
  }

  std::set<Gist> to_cure;
  for (const Fault* fault : faults) {
    to_cure.insert(gist_of(fault->miss));
  }
  const Before before = survey(context.map);
  if (fix.change.variables.contains("LD_PRELOAD") && !launch.opens.empty() &&
      preload_leans_on_later_opens(launch, before)) {
    return std::nullopt;
  }
  FixStatus status = *by_checks;
  for (const Load& load : after.loads) {
    const std::string& name = load.open.name;
    const bool matters = is_added(fix, name) || load.open.on_failure == OnFailure::fatal ||
                         load.open.on_failure == OnFailure::swallowed ||
                         (load.open.on_failure == OnFailure::optional && is_in(also_at_fault, name));
    if (load.faults.empty() || (!matters && !before.opened_well.contains(name))) {
      continue;
    }
    // A load that the broken launch never reached may well have faults of its own.
    const bool is_unreached = !before.opened.contains(name) && !is_added(fix, name);
    const auto is_no_better = [&](const Fault& fault) {
      const Gist gist = gist_of(fault.miss);
      return !fault.is_fallout && (to_cure.contains(gist) || (!is_unreached && !before.misses.contains(gist)));
    };
    if (any_of(load.faults, is_no_better) || (matters && before.opened_well.contains(name))) {
      return std::nullopt;
    }
    status = matters ? FixStatus::likely : status;
  }
  const ObjectId needer = faults.empty() ? 0 : faults.front()->needer.value_or(0);
  if (spoils_the_process(context, needer, fix, after)) {
    return std::nullopt;
  }
  return Trial{status, hidden_by(context, needer, fix, after)};
}

}  // namespace symdoctor::diagnosis
