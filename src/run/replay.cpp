#include "replay.h"

#include <algorithm>
#include <map>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/explain/explain.h"
#include "symdoctor/model/explanation.h"
#include "symdoctor/python/modules.h"

namespace symdoctor::run {
namespace {

using trace::TracedOpen;
using trace::TracedProcess;

// The top-level package that the file belongs to, if any.
std::string name_the_import(const python::Interpreter& python, loader::Open& open) {
  const python::Position position =
      open.name.starts_with('/') ? python::position_of(python, open.name) : python::Position();
  const bool is_imported = open.caller.empty() || base_name(open.caller).starts_with("libpython");
  open.module = is_imported ? position.module : "";
  const std::string& name = position.package.empty() ? open.module : position.package;
  const std::string top = name.substr(0, name.find('.'));
  open.reason = top.empty() ? "" : "import " + top;
  return top;
}

// With all that the process opened, in order. Only the failures have anything at stake.
target::LaunchPlan target_of(const System& system, const TracedProcess& process, const std::vector<Failure>& failures,
                             OnFailure of_lazy_opens) {
  target::LaunchPlan target{.path = process.program, .launch = system.launch};
  target.launch.executable = process.program;
  if (python::is_interpreter_name(base_name(target.path))) {
    target.python = system.python_at(target.path, "the traced process").value_or(nullptr);
  }
  auto next_failure = failures.begin();
  for (std::size_t index = 0; index < process.opens.size(); ++index) {
    const TracedOpen& traced = process.opens[index];
    const Failure* failure = next_failure != failures.end() && next_failure->open == index ? &*next_failure++ : nullptr;
    if (failure == nullptr && !traced.error.empty()) {
      continue;
    }
    loader::Open open{.name = traced.name,
                      .caller = traced.caller,
                      .is_global = traced.is_global,
                      .is_lazy = traced.is_lazy,
                      .on_failure = failure != nullptr ? failure->on_failure
                                    : traced.is_lazy   ? of_lazy_opens
                                                       : OnFailure::probe,
                      .is_aside = traced.is_closed};
    const std::string package = target.python ? name_the_import(*target.python, open) : "";
    if (failure != nullptr && (target.path == process.program || failure->on_failure == OnFailure::fatal)) {
      target.path = traced.name;
      target.module = package;
    }
    target.launch.opens.push_back(std::move(open));
  }
  return target;
}

bool is_same_miss(const Miss& traced, const Miss& modelled) {
  if (traced.kind == MissKind::symbol || traced.kind == MissKind::version) {
    return modelled.kind == traced.kind && modelled.symbol == traced.symbol && modelled.version == traced.version;
  }
  // A file for another machine is reported as a missing one.
  const bool is_about_a_file = modelled.kind != MissKind::symbol && modelled.kind != MissKind::version;
  return is_about_a_file && (base_name(modelled.library) == base_name(traced.library) ||
                             (traced.kind == MissKind::other && modelled.kind != MissKind::library));
}

// How the model's account of a failure differs from the trace; empty when it does not.
std::string disagreement(const loader::Load* load, const Failure& failure) {
  if (load == nullptr) {
    return "by the model the program does not get this far";
  }
  if (first_where(load->faults, [&](const loader::Fault& fault) { return is_same_miss(failure.miss, fault.miss); })) {
    return {};
  }
  return load->faults.empty() ? "by the model it loads" : "the model expects another error, " + load->error;
}

// What the rules and the names say of a failure that the model does not arrive at.
Finding from_the_trace(const System& system, const Failure& failure) {
  Finding finding = explain::explain_miss(system.rules, failure.miss);
  finding.severity = failure.on_failure == OnFailure::optional ? Severity::note : Severity::error;
  return finding;
}

// `failure` is null for what the trace cannot show.
diagnosis::Grade grade_of(const Finding& finding, const TracedProcess& process, const Failure* failure,
                          bool is_output_seen) {
  diagnosis::Grade grade{finding.severity};
  // What is nowhere on the machine cannot be the wrong release. A program that goes on without it was only probing.
  const bool is_absent = failure != nullptr && failure->miss.kind == MissKind::library &&
                         (finding.cause == Cause::not_installed || finding.cause == Cause::other_soname);
  if (failure != nullptr && failure->on_failure != OnFailure::fatal) {
    grade.severity = is_absent ? Severity::note : finding.severity;
    grade.seen.push_back({"swallowed", failure->miss.message, "the command went on without it"});
  } else if (failure != nullptr && (failure->may_be_a_probe || (is_absent && !is_output_seen))) {
    grade.doubt =
        "If the program's own message is about something else, it was only looking for an optional library: this was "
        "the last thing that it tried to load.";
  }
  if (!process.is_the_command) {
    grade.seen.push_back(
        {"process", process.program, process.is_forked ? "a forked worker" : "started by the command"});
  }
  return grade;
}

// The model's errors for which the loader itself would have ended the process.
std::vector<Miss> suspected_misses(const loader::LinkMap& map, Suspicion suspicion,
                                   const std::optional<std::string>& printed) {
  std::vector<Miss> misses;
  for (const loader::Load& load : map.loads) {
    for (const loader::Fault& fault : load.faults) {
      const bool was_called = suspicion.of_lazy_call && fault.is_lazy && !load.has_failed &&
                              (!printed || contains(*printed, fault.miss.symbol));
      if (was_called || (suspicion.of_start && load.has_failed && &load == map.loads.data())) {
        misses.push_back(fault.miss);
      }
    }
  }
  return misses;
}

bool has_miss(const Finding& finding, const Miss& wanted) {
  const auto is_it = [&](const Miss& miss) { return is_same_miss(wanted, miss); };
  return any_of(finding.misses, is_it) || any_of(finding.fallout, is_it);
}

}  // namespace

Report diagnose_process(const System& given, const TracedProcess& process, const std::vector<Failure>& failures,
                        Suspicion suspicion, const process::TracedEnding& ending) {
  System system = given;
  system.launch.environment = process.environment;
  system.launch.cwd = process.cwd;
  const OnFailure of_lazy_opens = suspicion.of_lazy_call ? OnFailure::swallowed : OnFailure::probe;
  const target::LaunchPlan whole = target_of(system, process, failures, of_lazy_opens);
  const loader::LinkMap map = loader::resolve(whole.launch);
  std::map<std::string_view, const loader::Load*> loads;
  for (const loader::Load& load : map.loads) {
    loads[load.open.name] = &load;
  }

  // The misses that really happened, each with the failure that it stands behind. The model also knows of others.
  std::vector<std::pair<Miss, const Failure*>> happened;
  std::vector<Failure> agreed;
  Report disputed;
  for (const Failure& failure : failures) {
    const loader::Load* load = loads[process.opens[failure.open].name];
    if (const std::string difference = disagreement(load, failure); !difference.empty()) {
      Report one{.findings = {from_the_trace(system, failure)}};
      diagnosis::apply_policy(
          [&](const Finding& it) { return grade_of(it, process, &failure, ending.printed.has_value()); }, one);
      append(disputed.findings, one.findings);
      add_once(disputed.assumptions, "the trace is believed where the model disagrees: " + difference);
      continue;
    }
    agreed.push_back(failure);
    for (const loader::Fault& fault : load->faults) {
      happened.emplace_back(fault.miss, &failure);
    }
  }
  const std::vector<Miss> suspected = suspected_misses(map, suspicion, ending.printed);
  target::LaunchPlan failing = target_of(system, process, agreed, of_lazy_opens);
  for (const Environment* environment : {&process.environment, &given.launch.environment}) {
    for (const auto& [name, value] : *environment) {
      if (value_of(process.environment, name) != value_of(given.launch.environment, name)) {
        add_once(failing.target.overwritten_variables, name);
      }
    }
  }
  Report report = agreed.empty() && suspected.empty()
                      ? Report{.launch = diagnosis::summarize_launch(system, whole.python.get()),
                               .targets = {{.path = whole.path, .module = whole.module, .host = process.program}}}
                      : diagnosis::diagnose(system, {failing});

  bool has_stopped = any_of(failures, [](const Failure& one) { return one.on_failure == OnFailure::fatal; });
  const auto policy = [&](const Finding& finding) -> std::optional<diagnosis::Grade> {
    const auto* pair = first_where(happened, [&](const auto& one) { return has_miss(finding, one.first); });
    const bool is_suspected = first_where(suspected, [&](const Miss& one) { return has_miss(finding, one); });
    has_stopped = has_stopped || (is_suspected && !ending.ending.succeeded());
    if (pair == nullptr && !is_suspected) {
      return std::nullopt;
    }
    return grade_of(finding, process, is_suspected ? nullptr : pair->second, ending.printed.has_value());
  };
  diagnosis::apply_policy(policy, report);
  append(report.findings, disputed.findings);
  append(report.assumptions, disputed.assumptions);

  // The verdict goes by what happened, and not by what the model expects.
  TargetReport& target = report.targets.front();
  target.verdict = !has_error(report.findings) ? Verdict::loads : has_stopped ? Verdict::fails : Verdict::fails_later;
  if (target.verdict == Verdict::loads) {
    target.loader_error.clear();
  } else if (!failures.empty()) {
    target.loader_error = std::min_element(failures.begin(), failures.end(), [](const Failure& a, const Failure& b) {
                            return a.on_failure < b.on_failure;
                          })->miss.message;
  }
  return report;
}

}  // namespace symdoctor::run
