// --install --apply. A plan stays only when the real import works after it.

#include <algorithm>
#include <utility>

#include "apply.h"
#include "installs.h"
#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/child.h"
#include "symdoctor/run/check.h"
#include "writes.h"

namespace symdoctor::repair {
namespace {

// It holds the lock throughout, since to plan again would download again.
class InstallRun {
 public:
  InstallRun(const Job& job, const Lock& lock, const Subject& start)
      : m_job(job), m_lock(lock), m_start(start), m_trials{install::Scratch(start.environment()), job.before_trying} {}

  Plan run(const std::function<bool(const Plan&)>& confirm) {
    constexpr int k_most_plans = 4;
    const auto plan_for = [this](const Subject& subject) {
      return make_plan(subject, m_job.choice, Means::files, &m_trials);
    };
    Plan next = or_roll_back(m_lock, m_start, [&] { return plan_for(m_start); });
    Plan whole = next;
    whole.repairs.clear();
    for (int count = 1;; ++count) {
      const auto is_new = [&](const Repair& one) { return !m_trials.applied.contains(packages::command_of(one.fix)); };
      const bool may_go_on = any_of(next.repairs, is_new) && count <= k_most_plans;
      if (may_go_on && !confirm(next)) {
        give_up(whole, "it was not enough, and the next step was declined");
        return count == 1 ? next : whole;
      }
      const Progress progress =
          may_go_on ? or_roll_back(m_lock, m_start, [&] { return advance(next, whole); }) : Progress::none;
      const bool had_begun = !whole.applied.empty();
      if (progress == Progress::none) {
        give_up(whole, "after it the real import failed, so it was undone: " + m_error);
      }
      if (progress == Progress::cured || (progress == Progress::none && !had_begun)) {
        return whole;
      }
      next = or_roll_back(m_lock, m_start, [&] { return plan_for(look_at_target(m_job)); });
    }
  }

 private:
  enum class Progress { none, uncovered_more, cured };

  Progress advance(Plan plan, Plan& whole) {
    const Subject before = look_at_target(m_job);
    if (whole.applied.empty() && packages_present(before.system.records, m_start.location.prefix) != m_present) {
      fail("the packages have changed since the plan was made");
    }
    carry_out(m_lock, m_job, before, plan);
    const Subject after = look_at_target(m_job);
    const std::vector<LoadCheck> checks = target::check_loading(after.targets);
    if (process::was_interrupted()) {
      fail("interrupted");
    }
    for (const Repair& repair : plan.repairs) {
      m_trials.applied.insert(packages::command_of(repair.fix));
    }
    append(whole.repairs, plan.repairs);
    append(whole.applied, plan.applied);
    Report outcome = examine(after, false);
    run::add_checks(after.system, after.targets, checks, outcome);
    for (std::size_t at = 0; at < checks.size(); ++at) {
      const bool was_promised =
          at >= plan.outcome.targets.size() || plan.outcome.targets[at].verdict <= Verdict::unknown;
      if (was_promised && !checks[at].loads) {
        m_error = without_secrets(checks[at].error);
        const auto old = errors_in(plan.report);
        const auto now = errors_in(outcome);
        return std::find_first_of(now.begin(), now.end(), old.begin(), old.end()) == now.end()
                   ? Progress::uncovered_more
                   : Progress::none;
      }
    }
    whole.outcome = std::move(outcome);
    whole.checks = checks;
    whole.pending = after.pending;
    whole.rejected = m_trials.rejected;
    return Progress::cured;
  }

  void give_up(Plan& whole, const std::string& reason) {
    for (const Repair& repair : std::exchange(whole.repairs, {})) {
      m_trials.reject(repair.fix, reason);
    }
    whole.applied.clear();
    std::erase_if(whole.others,
                  [&](const Repair& other) { return m_trials.applied.contains(packages::command_of(other.fix)); });
    whole.outcome = whole.report;
    whole.rejected = m_trials.rejected;
    if (!roll_back(m_lock, m_start)) {
      fail("the repair did not work and is not wholly undone; run `symdoctor fix --undo`");
    }
  }

  const Job& m_job;
  const Lock& m_lock;
  const Subject& m_start;
  const std::vector<std::string> m_present = packages_present(m_start.system.records, m_start.location.prefix);
  Trials m_trials;
  std::string m_error;  // Of the last real load.
};

}  // namespace

Plan apply_installs(const Job& job, const std::function<bool(const Plan&)>& confirm) {
  const Result<Subject> first = caught([&] { return look_at_target(job); });
  if (!first || !obstacle_to_recording(first->system, first->location).empty()) {
    return or_throw(plan(job));
  }
  process::catch_interrupts();
  const Lock lock = Lock::take(first->location.home, job.before_waiting);
  const std::vector<RecordedRepair> rolled_back = roll_back_incomplete(lock, first->location);
  const Subject start = look_at_target(job);
  Plan done = InstallRun(job, lock, start).run(confirm);
  done.rolled_back = rolled_back;
  return done;
}

}  // namespace symdoctor::repair
