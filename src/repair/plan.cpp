
#include <array>
#include "installs.h"
#include "sequence.h"
#include "subject.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/process/child.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/run/check.h"
#include "transaction.h"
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
  const auto has = [&](auto is_wanted) { return any_of(fix.change.patches, is_wanted); };
  for (const ListEdit& edit : edits_for(now, fix.change.variables)) {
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
  return fix.change.patches.empty() ? Extent::cause : Extent::link;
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
  if (!fix.change.variables.empty() && !subject.location.is_conda) {
    return "only a conda environment has activation scripts; --shell prints the change for one shell";
  }
  for (const Write& write : writes) {
    if (std::string obstacle = obstacle_to(write, subject.system, subject.location); !obstacle.empty()) {
      return obstacle;
    }
  }
  return obstacle_to_recording(subject.system, subject.location);
}

void check_choice(const Report& report, const std::string& choice) {
  std::vector<std::string> ids;
  for (const Finding& finding : report.findings) {
    for (const Fix& fix : finding.fixes) {
      add_once(ids, fix.id);
    }
  }
  // Without an error there may be nothing to choose from because the fix is in place already.
  if (!choice.empty() && has_error(report.findings) && !is_in(ids, choice)) {
    fail("there is no fix `{}` here; {}", choice, ids.empty() ? "none is known" : "choose from " + join(ids, ", "));
  }
}

}  // namespace

Result<void> pretend(Subject& subject, const Change& change) {
  subject.system = subject.system.with(change);
  for (target::LaunchPlan& plan : subject.targets) {
    Result<target::LaunchPlan> again = target::plan_again(subject.system, plan);
    if (!again) {
      return pass_on(again);
    }
    plan = std::move(*again);
  }
  return {};
}

Repair repair_for(const Subject& subject, const Finding& finding, const Fix& fix, std::uint64_t id, Means means) {
  Repair repair{.rule = finding.rule, .fix = fix, .extent = extent_of(subject.environment(), fix)};
  if (!fix.change.can_be_simulated()) {
    const std::string obstacle = install::obstacle_to(subject.system, fix, subject.location.prefix);
    repair.reach = fix.change.packages ? "all that uses these packages" : "";
    repair.obstacle = obstacle.empty() ? "it changes packages; --install can try that and undo it" : obstacle;
    return repair;
  }
  if (means == Means::variables) {
    repair.obstacle = fix.change.patches.empty() ? "" : "it writes files, which takes --apply";
    return repair;
  }
  const std::vector<Write> writes = writes_for(subject.system.files(), subject.location, id, fix.change.patches,
                                               edits_for(subject.environment(), fix.change.variables));
  for (const Write& write : writes) {
    repair.files.push_back({std::string(name_of(write.kind)), write.path, write.detail});
  }
  repair.reach = reach_of(repair.extent);
  repair.needs_activation = !fix.change.variables.empty();
  repair.obstacle = obstacle_to_fix(subject, fix, writes);
  return repair;
}

bool is_among(const std::vector<Repair>& repairs, const Fix& fix) {
  return any_of(repairs, [&](const Repair& repair) {
    return repair.fix.id == fix.id && repair.fix.summary == fix.summary &&
           packages::command_of(repair.fix) == packages::command_of(fix);
  });
}

Subject look_at_target(const Job& job) {
  auto [system, asked] = or_throw(job.look());
  Subject subject{.system = std::move(system)};
  for (const std::string& name : job.targets) {
    append(subject.targets, or_throw(target::find_targets(subject.system, asked, name)));
  }
  subject.location = location_for(subject.system, subject.targets.at(0));
  if (!subject.location.home.empty() && subject.system.root.empty()) {
    subject.journal = or_throw(journal::read_entries(subject.system.files(), subject.location.home));
  }
  subject.pending = pending_activation(subject);
  if (!subject.pending.empty()) {
    or_throw(pretend(subject, {subject.pending}));
  }
  return subject;
}

Report examine(const Subject& subject, bool may_start) {
  Report report = diagnosis::diagnose(subject.system, subject.targets);
  if (may_start && !has_error(report.findings)) {
    run::add_checks(subject.system, subject.targets, target::check_loading(subject.targets), report);
  }
  return report;
}

Plan make_plan(const Subject& subject, const std::string& choice, Means means, Trials* trials) {
  Plan plan{
      .report = examine(subject, trials != nullptr), .journal = subject.location.home, .pending = subject.pending};
  // A plan that was made from files of two moments must not be carried out.
  if (const std::optional<std::string> path = subject.system.files().first_changed()) {
    fail("`{}` changed while it was being read; try again when the install has finished", *path);
  }
  check_choice(plan.report, choice);
  Neighbours neighbours(subject);
  // A lasting cure comes first.
  RepairSequence sequence =
      trials != nullptr ? installs_for(subject, plan.report, choice, *trials, neighbours) : RepairSequence();
  if (process::was_interrupted()) {
    fail("interrupted");
  }
  if (sequence.repairs.empty()) {
    sequence = best_sequence(subject, plan.report, choice, means, neighbours);
  }
  plan.rejected = trials != nullptr ? trials->rejected : std::vector<Rejection>();
  plan.repairs = std::move(sequence.repairs);
  plan.outcome = std::move(sequence.outcome);
  for (const Finding& finding : plan.report.findings) {
    for (const Fix& fix : finding.fixes) {
      // What was tried in vain is no advice.
      const bool is_in_vain =
          trials != nullptr && !trials->is_over && (trials->has_rejected(fix) || fix.id == "try-releases");
      if (finding.severity != Severity::note && !is_in_vain && !is_among(plan.repairs, fix) &&
          !is_among(plan.others, fix)) {
        plan.others.push_back(repair_for(subject, finding, fix, subject.next_id(), means));
      }
    }
  }
  return plan;
}

Result<Plan> plan(const Job& job) {
  return caught([&] {
    const Subject subject = look_at_target(job);
    Trials trials{install::Scratch(subject.environment()), job.before_trying};
    Plan made = make_plan(subject, job.choice, Means::files, job.installs ? &trials : nullptr);
    if (job.checks) {
      made.checks = target::check_loading(subject.targets);
    }
    return made;
  });
}

Result<Plan> plan_for_shell(const Job& job) {
  return caught([&] {
    Plan made = make_plan(look_at_target(job), job.choice, Means::variables);
    for (const Repair& repair : made.repairs) {
      for (const auto& [name, value] : repair.fix.change.variables) {
        made.pending[name] = value;
      }
    }
    return made;
  });
}

}  // namespace symdoctor::repair
