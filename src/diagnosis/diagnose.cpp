#include "symdoctor/diagnosis/diagnose.h"

#include <algorithm>
#include <deque>
#include <memory>

#include <span>
#include "checks.h"
#include "excuses.h"
#include "find_causes.h"
#include "fixes/planner.h"
#include "fold.h"
#include "merge.h"
#include "simulate.h"
#include "summary.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

using loader::Load;

// All that is known of one target before its groups are merged with the others'.
struct Examination {
  std::unique_ptr<const loader::LinkMap> map;  // The groups point into it.
  TargetReport report;
  std::vector<ProblemGroup> groups;
  std::vector<std::pair<const elf::File*, Reach>> reached;
  bool may_be_unused = false;
};

// The host has the symbol, or knows where the library is. A named version or a bad file is wrong under any host.
bool is_for_the_host(const Problem& problem, const target::AbsentHost& host) {
  const Fault& fault = *problem.faults.front();
  if (fault.miss.kind == MissKind::library) {
    return any_glob_matches(host.libraries, fault.request);
  }
  return fault.miss.kind == MissKind::symbol && !fault.provider && !problem.proves_mismatch &&
         problem.cause != Cause::wrong_libc;
}

void worsen(TargetReport& report, Verdict verdict, const std::string& loader_error) {
  if (verdict > report.verdict) {
    report.verdict = verdict;
    report.loader_error = loader_error;
  }
}

// Fallout goes to the group about the same object, else to the first.
void hand_out_fallout(const Load& load, std::vector<ProblemGroup>& groups) {
  std::map<std::optional<ObjectId>, ProblemGroup*> by_needer;
  for (ProblemGroup& one : groups) {
    for (const Fault* fault : one.problem.faults) {
      by_needer.try_emplace(fault->needer, &one);
    }
  }
  for (const Fault& fault : load.faults) {
    if (fault.is_fallout && !groups.empty()) {
      by_needer.try_emplace(fault.needer, &groups.front()).first->second->fallout.push_back(fault.miss);
    }
  }
}

// For a problem that has no faults.
void add_problem(const LoadContext& context, Problem problem, Examination& examination) {
  worsen(
      examination.report,
      problem.severity == Severity::error && problem.verdict != Verdict::fails_later ? Verdict::fails : problem.verdict,
      "");
  problem.severity = examination.may_be_unused ? Severity::note : problem.severity;
  examination.groups.push_back(group_of(context, std::move(problem)));
}

// A survey runs where there is no GPU.
bool waits_for_a_driver(const rules::RuleSet& rules, const Miss& miss) {
  return miss.kind == MissKind::library && rules::driver_of(rules, miss.library);
}

void excuse_in_survey(const rules::RuleSet& rules, Finding& finding) {
  const auto is_of_a_driver = [&rules](const Miss& miss) { return waits_for_a_driver(rules, miss); };
  if (!finding.misses.empty() && std::all_of(finding.misses.begin(), finding.misses.end(), is_of_a_driver)) {
    const Miss& miss = finding.misses.front();
    finding.severity = Severity::note;
    finding.title = fmt::format("`{}` comes with {}, which is not here: what needs it was not checked further",
                                miss.library, rules::driver_of(rules, miss.library).value_or(""));
    finding.breaks.clear();
  }
}

// For an open that may never be made. A part that misses a library which its own package has brought or asked for is
// broken, and so is a GPU provider on a machine that is said to have a GPU.
bool is_needed(const LoadContext& context, const Detail& detail, const Problem& problem) {
  const auto matters = [&](const Fault* fault) {
    return (detail.was_seen && detail.was_seen(fault->miss)) ||
           (context.system.has_given_driver && !context.load.open.is_aside && !context.load.open.import.empty() &&
            rules::cell_of(context.system.rules, "nvidia-parts", base_name(fault->miss.library), "what"));
  };
  return std::any_of(problem.faults.begin(), problem.faults.end(), matters) || is_owed(context, problem);
}

// With --system, this machine's glibc and libstdc++ may be older than those that matter.
bool is_for_the_destination(const LoadContext& context, const Miss& miss) {
  return context.system.destination && !miss.version.empty() &&
         rules::is_listed(context.system.rules, "base-libraries", base_name(miss.library)) &&
         first_where(context.map.runtime.default_folders,
                     [&](const std::string& folder) { return is_under(miss.library, folder); }) != nullptr;
}

void examine_load(const LoadContext& context, const Detail& detail, Examination& examination) {
  const Load& load = context.load;
  std::vector<ProblemGroup> groups;
  Faults for_the_host;
  for (Problem& problem : find_causes(context)) {
    if (context.plan.absent_host && is_for_the_host(problem, *context.plan.absent_host)) {
      append(for_the_host, problem.faults);
      continue;
    }
    if (std::optional<Problem> excuse = past_a_limit(context, *problem.faults.front())) {
      add_problem(context, std::move(*excuse), examination);
      continue;
    }
    if (is_for_the_destination(context, problem.faults.front()->miss)) {
      continue;
    }
    if (context.system.has_given_driver && waits_for_a_driver(context.system.rules, problem.faults.front()->miss)) {
      continue;
    }
    const bool is_optional = load.open.on_failure == OnFailure::optional;
    problem.proves_mismatch =
        problem.proves_mismatch || (is_optional && !examination.may_be_unused && is_needed(context, detail, problem));
    const bool is_error = !examination.may_be_unused && (!is_optional || problem.proves_mismatch);
    if (is_error) {
      const bool stops = load.has_failed && load.open.on_failure == OnFailure::fatal;
      const bool is_excused =
          detail.is_survey && waits_for_a_driver(context.system.rules, problem.faults.front()->miss);
      worsen(examination.report,
             is_excused ? Verdict::unknown
             : stops    ? Verdict::fails
                        : Verdict::fails_later,
             load.error);
    }
    problem.severity = is_error ? Severity::error : Severity::note;
    groups.push_back(group_of(context, std::move(problem)));
  }
  if (!for_the_host.empty()) {
    add_problem(context, host_needed(context, for_the_host), examination);
  }
  hand_out_fallout(load, groups);
  std::move(groups.begin(), groups.end(), std::back_inserter(examination.groups));
}

void note_optional_errors(std::vector<ProblemGroup>& groups) {
  std::vector<std::string> names;
  for (const ProblemGroup& one : groups) {
    if (const loader::Open& open = one.occurrences.front().context.load.open;
        one.problem.severity == Severity::error && open.on_failure == OnFailure::optional) {
      add_once(names, open.name);
    }
  }
  for (ProblemGroup& one : groups) {
    one.occurrences.front().also_at_fault = names;
  }
}

// What a failed probe mapped has not been judged.
std::vector<std::pair<const elf::File*, Reach>> reached_in(const loader::LinkMap& map, bool may_be_unused) {
  std::vector<std::pair<const elf::File*, Reach>> reached;
  for (const loader::Object& object : map.objects) {
    if (const Load& load = map.loads[object.load]; load.faults.empty()) {
      reached.emplace_back(object.file, object.is_resident && !may_be_unused ? Reach::resident : Reach::loaded);
    } else if (load.open.on_failure != OnFailure::probe) {
      reached.emplace_back(object.file, Reach::mapped);
    }
  }
  return reached;
}

Examination examine_target(const System& system, const target::LaunchPlan& target, const LibraryIndex& libraries,
                           const inventory::PackageIndex& packages, const Detail& detail, bool may_be_unused) {
  Examination examination{
      .map = std::make_unique<loader::LinkMap>(target::resolve(system.rules, target.launch, detail.bindings)),
      .may_be_unused = may_be_unused};
  const loader::LinkMap& map = *examination.map;
  examination.report = summarize(system, target, map, detail);
  const LoadContext start{system, target, map, map.loads.front(), libraries, packages};
  for (Problem& problem : run_checks(start, may_be_unused ? Checks::failures : Checks::all)) {
    problem.severity = detail.is_survey && problem.cause == Cause::fragile_path ? Severity::warning : problem.severity;
    add_problem(start, std::move(problem), examination);
  }
  for (Problem& problem : detail.suspects_pins ? suspect_pins(start) : std::vector<Problem>()) {
    add_problem(start, std::move(problem), examination);
  }
  for (const Load& load : map.loads) {
    const bool proves_nothing = may_be_unused && &load != &map.loads.front() && loader::lacks_only_loose_symbols(load);
    // A script that leads nowhere is planned on /bin/sh, which an image need not have.
    const bool is_made_up = map.objects.empty() && !target.bad_first_lines.empty();
    if (!is_made_up && !load.faults.empty() && load.open.on_failure != OnFailure::probe && !proves_nothing) {
      examine_load({system, target, map, load, libraries, packages}, detail, examination);
    }
  }
  note_optional_errors(examination.groups);
  examination.reached = reached_in(map, may_be_unused);
  if (examination.groups.empty()) {
    examination.map.reset();
  }
  return examination;
}

}  // namespace

std::vector<Finding> damaged_records(const packages::Records& records) {
  std::vector<Finding> findings;
  for (const auto& [path, reason] : records.damaged()) {
    Finding& finding = findings.emplace_back(general_finding(
        Cause::bad_file, Severity::note, fmt::format("the package record `{}` is damaged: {}", path, reason),
        "The files of that package are shown without an owner."));
    finding.rule = "general/damaged-record";
    finding.objects = {{path}};
  }
  return findings;
}

void apply_policy(const SeverityPolicy& policy, Report& report) {
  std::vector<Finding> kept;
  for (Finding& finding : report.findings) {
    if (const std::optional<Grade> grade = policy(finding)) {
      finding.severity = grade->severity;
      finding.confidence = grade->doubt.empty() ? finding.confidence : Confidence::possible;
      finding.explanation.insert(0, grade->doubt.empty() ? "" : grade->doubt + " ");
      for (const Evidence& row : grade->seen) {
        finding.evidence.emplace_back(row).is_key = true;
      }
      kept.push_back(std::move(finding));
    }
  }
  report.findings = std::move(kept);
}

struct Diagnoser::State {
  const System& system;
  Detail detail;
  LibraryIndex libraries;
  inventory::PackageIndex packages;
  std::deque<target::LaunchPlan> targets;  // The groups point into them.
  std::deque<Examination> examinations;
  std::map<const elf::File*, Reach> reached;
};

Diagnoser::Diagnoser(const System& system, const Detail& detail)
    : m_state(new State{system, detail, LibraryIndex(system, detail.trees), inventory::PackageIndex(system)}) {}

Diagnoser::~Diagnoser() = default;

void Diagnoser::examine(std::vector<target::LaunchPlan> targets, bool may_be_unused) {
  State& state = *m_state;
  const std::size_t first = state.targets.size();
  std::move(targets.begin(), targets.end(), std::back_inserter(state.targets));
  state.examinations.resize(state.targets.size());
  const auto examine_one = [&](std::size_t i) {
    state.examinations[first + i] = examine_target(state.system, state.targets[first + i], state.libraries,
                                                   state.packages, state.detail, may_be_unused);
    if (state.detail.on_examined) {
      state.detail.on_examined();
    }
  };
  parallel_for(targets.size(), examine_one, state.detail.threads);
  for (std::size_t i = first; i < state.examinations.size(); ++i) {
    for (const auto& [file, reach] : std::exchange(state.examinations[i].reached, {})) {
      state.reached[file] = std::max(state.reached[file], reach);
    }
  }
}

Reach Diagnoser::reach_of(const elf::File* file) const {
  const auto found = m_state->reached.find(file);
  return found == m_state->reached.end() ? Reach::unseen : found->second;
}

Report Diagnoser::conclude() && {
  const System& system = m_state->system;
  const std::deque<target::LaunchPlan>& targets = m_state->targets;
  std::deque<Examination>& examinations = m_state->examinations;
  const target::LaunchPlan* with_python =
      first_where(targets, [](const target::LaunchPlan& target) { return target.python != nullptr; });
  Report report{.launch = summarize_launch(system, with_python != nullptr ? with_python->python.get() : nullptr)};
  std::vector<ProblemGroup> groups;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    for (const std::string& assumption : targets[i].assumptions) {
      add_once(report.assumptions, assumption);
    }
    for (const std::string& source : targets[i].unreadable) {
      add_once(report.unchecked, "cannot read " + source);
    }
    for (const std::string& pth : targets[i].python ? targets[i].python->import_hooks : std::vector<std::string>()) {
      add_once(report.unchecked, "the import hook of " + pth);
    }
    report.targets.push_back(std::move(examinations[i].report));
    std::move(examinations[i].groups.begin(), examinations[i].groups.end(), std::back_inserter(groups));
  }
  groups = merge_groups(std::move(groups));
  report.findings.resize(groups.size());
  parallel_for(
      groups.size(), [&](std::size_t i) { report.findings[i] = diagnosis::conclude(groups[i]); },
      m_state->detail.threads);
  share_one_export(system.launch.environment, report.findings);
  share_one_install(report.findings);
  fold(report.findings);
  append(report.findings, damaged_records(system.records));
  const Detail& detail = m_state->detail;
  for (Finding& finding : detail.is_survey ? std::span(report.findings) : std::span<Finding>()) {
    excuse_in_survey(system.rules, finding);
  }
  if (detail.policy) {
    apply_policy(detail.policy, report);
  }
  rank(report.findings);
  return report;
}

Report diagnose(const System& system, const std::vector<target::LaunchPlan>& targets, const Detail& detail) {
  Diagnoser diagnoser(system, detail);
  diagnoser.examine(targets);
  return std::move(diagnoser).conclude();
}

}  // namespace symdoctor::diagnosis
