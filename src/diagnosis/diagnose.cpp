#include "symdoctor/diagnosis/diagnose.h"

#include <algorithm>
#include <deque>
#include <memory>

#include "find_causes.h"
#include "hazards.h"
#include "merge.h"
#include "remarks.h"
#include "summary.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"

namespace symdoctor::diagnosis {
namespace {

using loader::Load;

// All that is known of one target before its groups are folded with the others'.
struct Examination {
  std::unique_ptr<const loader::LinkMap> map;  // The groups point into it.
  TargetReport report;
  std::vector<ProblemGroup> groups;
  std::vector<Finding> remarks;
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

// Fallout goes to the case about the same object, else to the first.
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

void examine_load(const LoadContext& context, Examination& examination) {
  const Load& load = context.load;
  std::vector<ProblemGroup> groups;
  Faults for_the_host;
  for (Problem& problem : find_causes(context)) {
    if (context.target.absent_host && is_for_the_host(problem, *context.target.absent_host)) {
      append(for_the_host, problem.faults);
      continue;
    }
    if (std::optional<Finding> excuse = past_a_limit(context, *problem.faults.front())) {
      worsen(examination.report, Verdict::unknown, "");
      examination.remarks.push_back(std::move(*excuse));
      continue;
    }
    const bool is_error =
        !examination.may_be_unused && (load.open.on_failure != OnFailure::optional || problem.proves_mismatch);
    if (is_error) {
      worsen(examination.report,
             load.has_failed && load.open.on_failure == OnFailure::fatal ? Verdict::fails : Verdict::fails_later,
             load.error);
    }
    groups.push_back(group_of(context, std::move(problem), is_error ? Severity::error : Severity::note));
  }
  if (!for_the_host.empty()) {
    worsen(examination.report, Verdict::unknown, "");
    examination.remarks.push_back(host_needed(context, for_the_host));
  }
  hand_out_fallout(load, groups);
  std::move(groups.begin(), groups.end(), std::back_inserter(examination.groups));
}

void note_optional_errors(std::vector<ProblemGroup>& groups) {
  std::vector<std::string> names;
  for (const ProblemGroup& one : groups) {
    if (const loader::Open& open = one.occurrences.front().context.load.open;
        one.severity == Severity::error && open.on_failure == OnFailure::optional) {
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

Examination examine_target(const target::Request& request, const target::LaunchPlan& target,
                           const LibraryIndex& libraries, const Detail& detail, bool may_be_unused) {
  Examination examination{
      .map = std::make_unique<loader::LinkMap>(target::resolve(request.rules, target.launch, detail.bindings)),
      .may_be_unused = may_be_unused};
  const loader::LinkMap& map = *examination.map;
  examination.report = summarize(request, target, map, detail);
  examination.remarks = target.findings;
  if (std::any_of(target.findings.begin(), target.findings.end(),
                  [](const Finding& one) { return one.severity == Severity::error; })) {
    examination.report.verdict = Verdict::fails;
  }
  if (std::optional<Finding> excuse = beyond_the_model(target, map)) {
    worsen(examination.report, Verdict::unknown, "");
    examination.remarks.push_back(std::move(*excuse));
  }
  append(examination.remarks, loader_warnings({request, target, map, map.loads.front(), libraries}));
  for (const Load& load : map.loads) {
    const bool proves_nothing = may_be_unused && &load != &map.loads.front() && loader::lacks_only_loose_symbols(load);
    if (!load.faults.empty() && load.open.on_failure != OnFailure::probe && !proves_nothing) {
      examine_load({request, target, map, load, libraries}, examination);
    }
  }
  note_optional_errors(examination.groups);
  if (const LoadContext start{request, target, map, map.loads.front(), libraries}; !map.is_stopped && !may_be_unused) {
    append(examination.remarks, duplicate_runtimes(start));
    append(examination.remarks, fragile_paths(start, detail.is_survey ? Severity::warning : Severity::note));
  }
  for (Finding& remark : examination.remarks) {
    remark.severity = may_be_unused ? Severity::note : remark.severity;
  }
  examination.reached = reached_in(map, may_be_unused);
  if (examination.groups.empty()) {
    examination.map.reset();
  }
  return examination;
}

void add_remarks(std::vector<Finding>& findings, const std::vector<Finding>& remarks) {
  for (const Finding& remark : remarks) {
    const auto is_same = [&remark](const Finding& other) {
      return other.title == remark.title && other.culprit.path == remark.culprit.path;
    };
    Finding* same = first_where(findings, is_same);
    if (same == nullptr) {
      findings.push_back(remark);
    } else if (remark.severity < same->severity) {
      *same = remark;
    } else if (remark.severity == same->severity) {
      widen(*same, remark);
    }
  }
}

}  // namespace

struct Diagnoser::State {
  const target::Request& request;
  Detail detail;
  LibraryIndex libraries;
  std::deque<target::LaunchPlan> targets;  // The groups point into them.
  std::deque<Examination> examinations;
  std::map<const elf::File*, Reach> reached;
};

Diagnoser::Diagnoser(const target::Request& request, Detail detail)
    : m_state(new State{request, std::move(detail), LibraryIndex(request.disk())}) {}

Diagnoser::~Diagnoser() = default;

void Diagnoser::examine(std::vector<target::LaunchPlan> targets, bool may_be_unused) {
  State& state = *m_state;
  const std::size_t first = state.targets.size();
  std::move(targets.begin(), targets.end(), std::back_inserter(state.targets));
  state.examinations.resize(state.targets.size());
  const auto examine_one = [&](std::size_t i) {
    state.examinations[first + i] =
        examine_target(state.request, state.targets[first + i], state.libraries, state.detail, may_be_unused);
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
  const target::Request& request = m_state->request;
  const std::deque<target::LaunchPlan>& targets = m_state->targets;
  std::deque<Examination>& examinations = m_state->examinations;
  const target::LaunchPlan* with_python =
      first_where(targets, [](const target::LaunchPlan& target) { return target.python != nullptr; });
  Report report{.launch = summarize_launch(request, with_python != nullptr ? with_python->python.get() : nullptr)};
  report.assumptions = request.assumptions;
  std::vector<ProblemGroup> groups;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    for (const std::string& assumption : targets[i].assumptions) {
      add_once(report.assumptions, assumption);
    }
    report.targets.push_back(std::move(examinations[i].report));
    std::move(examinations[i].groups.begin(), examinations[i].groups.end(), std::back_inserter(groups));
  }
  groups = merge_groups(std::move(groups));
  report.findings.resize(groups.size());
  parallel_for(
      groups.size(), [&](std::size_t i) { report.findings[i] = diagnosis::conclude(groups[i]); },
      m_state->detail.threads);
  for (const Examination& examination : examinations) {
    add_remarks(report.findings, examination.remarks);
  }
  add_remarks(report.findings, request.findings);
  add_remarks(report.findings, damaged_records(request.records));
  rank(report.findings);
  return report;
}

Report diagnose(const target::Request& request, const std::vector<target::LaunchPlan>& targets, Detail detail) {
  Diagnoser diagnoser(request, std::move(detail));
  diagnoser.examine(targets);
  return std::move(diagnoser).conclude();
}

}  // namespace symdoctor::diagnosis
