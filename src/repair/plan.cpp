#include <algorithm>

#include <array>
#include "sequence.h"
#include "subject.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/repair/transaction.h"
#include "writes.h"

namespace symdoctor::repair {
namespace {

EnvironmentChange pending_activation(const Subject& subject) {
  Environment after = subject.environment();
  EnvironmentChange change;
  for (const journal::Entry& entry : subject.journal) {
    if (entry.activation.empty() || is_in(std::array{RepairState::incomplete, RepairState::stale},
                                          state_of(subject.location.home, entry, subject.journal))) {
      continue;
    }
    after = activated(after, entry.activation);
    for (const ListEdit& edit : entry.activation) {
      change[edit.variable] = after.contains(edit.variable) ? std::optional(after[edit.variable]) : std::nullopt;
    }
  }
  std::erase_if(change, [&](const auto& one) { return edits_for(subject.environment(), {one}).empty(); });
  return change;
}

Extent extent_of(const Environment& now, const Fix& fix) {
  const auto has = [&](auto is_wanted) { return std::any_of(fix.patches.begin(), fix.patches.end(), is_wanted); };
  for (const ListEdit& edit : edits_for(now, fix.environment)) {
    if (!edit.prepend.empty() || !edit.append.empty()) {
      return Extent::shell;
    }
  }
  if (has([](const Patch& patch) { return patch.kind == Patch::Kind::open_at_start; })) {
    return Extent::python;
  }
  if (has([](const Patch& patch) { return patch.kind != Patch::Kind::link; })) {
    return Extent::file;
  }
  return fix.patches.empty() ? Extent::cause : Extent::link;
}

std::string reach_of(Extent extent) {
  if (extent == Extent::cause || extent == Extent::shell) {
    return "every program that is started from a shell in which this environment is active";
  }
  if (extent == Extent::python) {
    return "every start of this Python, with or without activation";
  }
  return extent == Extent::link ? "only what looks for that name in that folder" : "only what loads the changed file";
}

std::string obstacle_to_fix(const Subject& subject, const Fix& fix, const std::vector<Write>& writes) {
  if (!fix.environment.empty() && !subject.location.is_conda) {
    return "only a conda environment has activation scripts; --shell prints the change for one shell";
  }
  for (const Write& write : writes) {
    if (std::string obstacle = obstacle_to(write, subject.request, subject.location); !obstacle.empty()) {
      return obstacle;
    }
  }
  return obstacle_to_recording(subject.request, subject.location);
}

Result<void> check_choice(const Report& report, const std::string& choice) {
  std::vector<std::string> ids;
  for (const Finding& finding : report.findings) {
    for (const Fix& fix : finding.fixes) {
      add_once(ids, fix.id);
    }
  }
  // Without an error there may be nothing to choose from because the fix is in place already.
  if (choice.empty() || !has_error(report.findings) || is_in(ids, choice)) {
    return {};
  }
  return failure("there is no fix `{}` here; {}", choice,
                 ids.empty() ? "none is known" : "choose from " + join(ids, ", "));
}

}  // namespace

void pretend(Subject& subject, const EnvironmentChange& change, const std::vector<Patch>& patches) {
  const auto pretend_in = [&](loader::Launch& launch) {
    launch.environment = changed(launch.environment, change);
    append(launch.patches, patches);
  };
  pretend_in(subject.request.launch);
  for (target::LaunchPlan& target : subject.targets) {
    pretend_in(target.launch);
  }
}

Repair repair_for(const Subject& subject, const Finding& finding, const Fix& fix, std::uint64_t id, Means means) {
  Repair repair{.rule = finding.rule, .fix = fix, .extent = extent_of(subject.environment(), fix)};
  if (fix.patches.empty() && fix.environment.empty()) {
    repair.obstacle = fix.kind == FixKind::package ? "symdoctor never runs a package manager" : "it is done by hand";
    return repair;
  }
  if (means == Means::variables) {
    repair.obstacle = fix.patches.empty() ? "" : "it writes files, which takes --apply";
    return repair;
  }
  const std::vector<Write> writes = writes_for(subject.request.files(), subject.location, id, fix.patches,
                                               edits_for(subject.environment(), fix.environment));
  for (const Write& write : writes) {
    repair.files.push_back({std::string(name_of(write.kind)), write.path, write.detail});
  }
  repair.reach = reach_of(repair.extent);
  repair.needs_activation = !fix.environment.empty();
  repair.obstacle = obstacle_to_fix(subject, fix, writes);
  return repair;
}

bool is_among(const std::vector<Repair>& repairs, const Fix& fix) {
  return std::any_of(repairs.begin(), repairs.end(), [&](const Repair& repair) {
    return repair.fix.id == fix.id && repair.fix.summary == fix.summary && repair.fix.command == fix.command;
  });
}

Result<Subject> look_at_target(const Job& job) {
  Result<target::Request> request = job.new_request();
  if (!request) {
    return pass_on(request);
  }
  Result<std::vector<target::LaunchPlan>> targets = target::find_targets(*request, job.target);
  if (!targets) {
    return pass_on(targets);
  }
  const Result<JournalLocation> location = location_for(*request, targets->at(0));
  if (!location) {
    return pass_on(location);
  }
  Subject subject{.request = std::move(*request), .targets = std::move(*targets), .location = *location};
  if (!location->home.empty() && subject.request.root.empty()) {
    auto entries = journal::read_entries(subject.request.files(), location->home);
    if (!entries) {
      return pass_on(entries);
    }
    subject.journal = std::move(*entries);
  }
  subject.pending = pending_activation(subject);
  pretend(subject, subject.pending, {});
  return subject;
}

Result<Plan> make_plan(const Subject& subject, const std::string& choice, Means means) {
  Plan plan{.report = diagnosis::diagnose(subject.request, subject.targets),
            .journal = subject.location.home,
            .pending = subject.pending};
  if (const Result<void> known = check_choice(plan.report, choice); !known) {
    return pass_on(known);
  }
  RepairSequence sequence = best_sequence(subject, plan.report, choice, means);
  plan.repairs = std::move(sequence.repairs);
  plan.outcome = std::move(sequence.outcome);
  for (const Finding& finding : plan.report.findings) {
    for (const Fix& fix : finding.fixes) {
      if (finding.severity != Severity::note && !is_among(plan.repairs, fix) && !is_among(plan.others, fix)) {
        plan.others.push_back(repair_for(subject, finding, fix, subject.next_id(), means));
      }
    }
  }
  return plan;
}

Result<Plan> plan(const Job& job) {
  return look_at_target(job).and_then([&](const Subject& subject) {
    Result<Plan> made = make_plan(subject, job.choice, Means::files);
    if (made && job.checks) {
      made->checks = check_loading(subject);
    }
    return made;
  });
}

Result<Plan> plan_for_shell(const Job& job) {
  Result<Plan> made = look_at_target(job).and_then(
      [&](const Subject& subject) { return make_plan(subject, job.choice, Means::variables); });
  if (made) {
    for (const Repair& repair : made->repairs) {
      for (const auto& [name, value] : repair.fix.environment) {
        made->pending[name] = value;
      }
    }
  }
  return made;
}

}  // namespace symdoctor::repair
