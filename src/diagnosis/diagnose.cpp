#include "symdoctor/diagnosis/diagnose.h"

#include <algorithm>
#include <deque>
#include <memory>

#include "accounts.h"
#include "cases.h"
#include "hazards.h"
#include "remarks.h"
#include "summary.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"

namespace symdoctor::diagnosis {
namespace {

using loader::Load;
using loader::Stake;

// All that is known of one target before its cases are folded with the others'.
struct Examination {
  std::unique_ptr<const loader::LinkMap> map;  // The cases point into it.
  TargetReport report;
  std::vector<Case> cases;
  std::vector<Finding> remarks;
  std::vector<std::pair<const elf::File*, Reach>> reached;
  bool may_be_unused = false;
};

// The host has the symbol, or knows where the library is. A named version or a bad file is wrong under any host.
bool is_for_the_host(const Account& account, const intake::AbsentHost& host) {
  const Fault& fault = *account.faults.front();
  if (fault.miss.kind == MissKind::library) {
    return any_glob_matches(host.libraries, fault.request);
  }
  return fault.miss.kind == MissKind::symbol && !fault.provider && !account.proves_mismatch &&
         account.cause != Cause::wrong_libc;
}

void worsen(TargetReport& report, Verdict verdict, const std::string& loader_error) {
  if (verdict > report.verdict) {
    report.verdict = verdict;
    report.loader_error = loader_error;
  }
}

// Fallout goes to the case about the same object, else to the first.
void hand_out_fallout(const Load& load, std::vector<Case>& cases) {
  std::map<std::optional<ObjectId>, Case*> by_needer;
  for (Case& one : cases) {
    for (const Fault* fault : one.account.faults) {
      by_needer.try_emplace(fault->needer, &one);
    }
  }
  for (const Fault& fault : load.faults) {
    if (fault.is_fallout && !cases.empty()) {
      by_needer.try_emplace(fault.needer, &cases.front()).first->second->fallout.push_back(fault.miss);
    }
  }
}

void examine_load(const Scene& scene, Examination& examination) {
  const Load& load = scene.load;
  std::vector<Case> cases;
  Faults for_the_host;
  for (Account& account : account_for(scene)) {
    if (scene.target.absent_host && is_for_the_host(account, *scene.target.absent_host)) {
      append(for_the_host, account.faults);
      continue;
    }
    if (std::optional<Finding> excuse = past_a_limit(scene, *account.faults.front())) {
      worsen(examination.report, Verdict::unknown, "");
      examination.remarks.push_back(std::move(*excuse));
      continue;
    }
    const bool is_error = !examination.may_be_unused && (load.open.stake != Stake::optional || account.proves_mismatch);
    if (is_error) {
      worsen(examination.report,
             load.has_failed && load.open.stake == Stake::fatal ? Verdict::fails : Verdict::fails_later, load.error);
    }
    cases.push_back(open_case(scene, std::move(account), is_error ? Severity::error : Severity::note));
  }
  if (!for_the_host.empty()) {
    worsen(examination.report, Verdict::unknown, "");
    examination.remarks.push_back(host_needed(scene, for_the_host));
  }
  hand_out_fallout(load, cases);
  std::move(cases.begin(), cases.end(), std::back_inserter(examination.cases));
}

void note_optional_errors(std::vector<Case>& cases) {
  std::vector<std::string> names;
  for (const Case& one : cases) {
    if (const loader::Open& open = one.sightings.front().scene.load.open;
        one.severity == Severity::error && open.stake == Stake::optional) {
      add_once(names, open.name);
    }
  }
  for (Case& one : cases) {
    one.sightings.front().also_at_fault = names;
  }
}

// What a failed probe mapped has not been judged.
std::vector<std::pair<const elf::File*, Reach>> reached_in(const loader::LinkMap& map, bool may_be_unused) {
  std::vector<std::pair<const elf::File*, Reach>> reached;
  for (const loader::Object& object : map.objects) {
    if (const Load& load = map.loads[object.load]; load.faults.empty()) {
      reached.emplace_back(object.file, object.is_resident && !may_be_unused ? Reach::resident : Reach::loaded);
    } else if (load.open.stake != Stake::probe) {
      reached.emplace_back(object.file, Reach::mapped);
    }
  }
  return reached;
}

Examination examine_target(const intake::Request& request, const intake::Target& target, const Stock& stock,
                           const Detail& detail, bool may_be_unused) {
  Examination examination{
      .map = std::make_unique<loader::LinkMap>(intake::resolve(request.rules, target.launch, detail.bindings)),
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
  append(examination.remarks, loader_warnings({request, target, map, map.loads.front(), stock}));
  for (const Load& load : map.loads) {
    const bool proves_nothing = may_be_unused && &load != &map.loads.front() && loader::lacks_only_loose_symbols(load);
    if (!load.faults.empty() && load.open.stake != Stake::probe && !proves_nothing) {
      examine_load({request, target, map, load, stock}, examination);
    }
  }
  note_optional_errors(examination.cases);
  if (const Scene start{request, target, map, map.loads.front(), stock}; !map.is_stopped && !may_be_unused) {
    append(examination.remarks, duplicate_runtimes(start));
    append(examination.remarks, fragile_paths(start, detail.is_survey ? Severity::warning : Severity::note));
  }
  for (Finding& remark : examination.remarks) {
    remark.severity = may_be_unused ? Severity::note : remark.severity;
  }
  examination.reached = reached_in(map, may_be_unused);
  if (examination.cases.empty()) {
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

struct Inquiry::State {
  const intake::Request& request;
  Detail detail;
  Stock stock;
  std::deque<intake::Target> targets;  // The cases point into them.
  std::deque<Examination> examinations;
  std::map<const elf::File*, Reach> reached;
};

Inquiry::Inquiry(const intake::Request& request, Detail detail)
    : m_state(new State{request, std::move(detail), Stock(request.disk())}) {}

Inquiry::~Inquiry() = default;

void Inquiry::examine(std::vector<intake::Target> targets, bool may_be_unused) {
  State& state = *m_state;
  const std::size_t first = state.targets.size();
  std::move(targets.begin(), targets.end(), std::back_inserter(state.targets));
  state.examinations.resize(state.targets.size());
  const auto examine_one = [&](std::size_t i) {
    state.examinations[first + i] =
        examine_target(state.request, state.targets[first + i], state.stock, state.detail, may_be_unused);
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

Reach Inquiry::reach_of(const elf::File* file) const {
  const auto found = m_state->reached.find(file);
  return found == m_state->reached.end() ? Reach::unseen : found->second;
}

Report Inquiry::conclude() && {
  const intake::Request& request = m_state->request;
  const std::deque<intake::Target>& targets = m_state->targets;
  std::deque<Examination>& examinations = m_state->examinations;
  const intake::Target* with_python =
      first_where(targets, [](const intake::Target& target) { return target.python != nullptr; });
  Report report{.launch = summarize_launch(request, with_python != nullptr ? with_python->python.get() : nullptr)};
  report.assumptions = request.assumptions;
  std::vector<Case> cases;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    for (const std::string& assumption : targets[i].assumptions) {
      add_once(report.assumptions, assumption);
    }
    report.targets.push_back(std::move(examinations[i].report));
    std::move(examinations[i].cases.begin(), examinations[i].cases.end(), std::back_inserter(cases));
  }
  cases = fold(std::move(cases));
  report.findings.resize(cases.size());
  parallel_for(
      cases.size(), [&](std::size_t i) { report.findings[i] = diagnosis::conclude(cases[i]); },
      m_state->detail.threads);
  for (const Examination& examination : examinations) {
    add_remarks(report.findings, examination.remarks);
  }
  add_remarks(report.findings, request.findings);
  add_remarks(report.findings, damaged_records(request.records));
  rank(report.findings);
  return report;
}

Report diagnose(const intake::Request& request, const std::vector<intake::Target>& targets, Detail detail) {
  Inquiry inquiry(request, std::move(detail));
  inquiry.examine(targets);
  return std::move(inquiry).conclude();
}

}  // namespace symdoctor::diagnosis
