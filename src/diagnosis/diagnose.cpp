#include "symdoctor/diagnosis/diagnose.h"

#include <algorithm>
#include <memory>

#include "accounts.h"
#include "cases.h"
#include "remarks.h"
#include "summary.h"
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
};

// The host has the symbol, or knows where the library is. A named version or a bad file is wrong under any host.
bool is_for_the_host(const Account& account) {
  const Fault& fault = *account.faults.front();
  return (fault.miss.kind == MissKind::symbol && !fault.provider && !account.proves_mismatch &&
          account.cause != Cause::wrong_libc) ||
         account.cause == Cause::not_on_the_path;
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
    if (scene.target.absent_host && is_for_the_host(account)) {
      append(for_the_host, account.faults);
      continue;
    }
    const bool is_error = load.open.stake != Stake::optional || account.proves_mismatch;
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

Examination examine(const intake::Request& request, const intake::Target& target, const Stock& stock, Detail detail) {
  Examination examination{
      .map = std::make_unique<loader::LinkMap>(intake::resolve(request.rules, target.launch, detail.bindings))};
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
    if (!load.faults.empty() && load.open.stake != Stake::probe) {
      examine_load({request, target, map, load, stock}, examination);
    }
  }
  note_optional_errors(examination.cases);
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
    if (first_where(findings, is_same) == nullptr) {
      findings.push_back(remark);
    }
  }
}

}  // namespace

Report diagnose(const intake::Request& request, const std::vector<intake::Target>& targets, Detail detail) {
  const Stock stock(request.disk());
  std::vector<Examination> examinations(targets.size());
  parallel_for(targets.size(), [&](std::size_t i) { examinations[i] = examine(request, targets[i], stock, detail); });

  const intake::Target* with_python =
      first_where(targets, [](const intake::Target& target) { return target.python != nullptr; });
  Report report{.launch = summarize_launch(request, with_python != nullptr ? with_python->python.get() : nullptr)};
  std::vector<Case> cases;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    for (const std::string& assumption : targets[i].assumptions) {
      add_once(report.assumptions, assumption);
    }
    report.targets.push_back(std::move(examinations[i].report));
    std::move(examinations[i].cases.begin(), examinations[i].cases.end(), std::back_inserter(cases));
  }
  for (const Case& open : fold(std::move(cases))) {
    report.findings.push_back(conclude(open));
  }
  for (const Examination& examination : examinations) {
    add_remarks(report.findings, examination.remarks);
  }
  add_remarks(report.findings, damaged_records(request.records));
  rank(report.findings);
  return report;
}

}  // namespace symdoctor::diagnosis
