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

  Result<Plan> run(const std::function<bool(const Plan&)>& confirm) {
    constexpr int k_most_plans = 4;
    Result<Plan> next = make_plan(m_start, m_job.choice, Means::files, &m_trials);
    Plan whole = next.value_or(Plan());
    whole.repairs.clear();
    for (int count = 1; next; ++count) {
      const bool is_new = first_where(next->repairs, [&](const Repair& one) {
                            return !m_trials.applied.contains(packages::command_of(one.fix));
                          }) != nullptr;
      const bool may_go_on = is_new && count <= k_most_plans;
      if (may_go_on && !confirm(*next)) {
        return give_up(whole, "it was not enough, and the next step was declined").map([&] {
          return count == 1 ? *next : whole;
        });
      }
      const Result<Progress> progress = may_go_on ? advance(*next, whole) : Progress::none;
      if (!progress || *progress == Progress::cured) {
        return progress.map([&](Progress /*cured*/) { return whole; });
      }
      if (*progress == Progress::none) {
        const bool had_begun = !whole.applied.empty();
        if (const Result<void> undone = give_up(whole, "after it the real import failed, so it was undone: " + m_error);
            !undone || !had_begun) {
          return undone.map([&] { return whole; });
        }
      }
      next = look_at_target(m_job).and_then(
          [&](const Subject& subject) { return make_plan(subject, m_job.choice, Means::files, &m_trials); });
    }
    return tl::unexpected(after_failure(m_lock, m_start, next.error()));
  }

 private:
  enum class Progress { none, uncovered_more, cured };

  Result<Progress> advance(Plan plan, Plan& whole) {
    const Result<Subject> before = look_at_target(m_job);
    const std::string& prefix = m_start.location.prefix;
    Result<void> done = before.map([](const Subject& /*subject*/) {});
    if (done && whole.applied.empty() && packages_present(before->system.records, prefix) != m_present) {
      done = failure("the packages have changed since the plan was made");
    }
    done = done.and_then([&] { return carry_out(m_lock, m_job, *before, plan); });
    const Result<Subject> after = done ? look_at_target(m_job) : pass_on(done);
    const std::vector<LoadCheck> checks = after ? target::check_loading(after->targets) : std::vector<LoadCheck>();
    if (!after || process::was_interrupted()) {
      return tl::unexpected(after_failure(m_lock, m_start, after ? Error{"interrupted"} : after.error()));
    }
    for (const Repair& repair : plan.repairs) {
      m_trials.applied.insert(packages::command_of(repair.fix));
    }
    append(whole.repairs, plan.repairs);
    append(whole.applied, plan.applied);
    Report outcome = examine(*after, false);
    run::add_checks(after->system, after->targets, checks, outcome);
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
    whole.pending = after->pending;
    whole.rejected = m_trials.rejected;
    return Progress::cured;
  }

  Result<void> give_up(Plan& whole, const std::string& reason) {
    for (const Repair& repair : std::exchange(whole.repairs, {})) {
      m_trials.reject(repair.fix, reason);
    }
    whole.applied.clear();
    std::erase_if(whole.others,
                  [&](const Repair& other) { return m_trials.applied.contains(packages::command_of(other.fix)); });
    whole.outcome = whole.report;
    whole.rejected = m_trials.rejected;
    return roll_back(m_lock, m_start)
               ? Result<void>()
               : failure("the repair did not work and is not wholly undone; run `symdoctor fix --undo`");
  }

  const Job& m_job;
  const Lock& m_lock;
  const Subject& m_start;
  const std::vector<std::string> m_present = packages_present(m_start.system.records, m_start.location.prefix);
  Trials m_trials;
  std::string m_error;  // Of the last real load.
};

}  // namespace

Result<Plan> apply_installs(const Job& job, const std::function<bool(const Plan&)>& confirm) {
  const Result<Subject> first = look_at_target(job);
  if (!first || !obstacle_to_recording(first->system, first->location).empty()) {
    return plan(job);
  }
  process::catch_interrupts();
  const Result<Lock> lock = Lock::take(first->location.home, job.before_waiting);
  const auto rolled_back = lock.and_then([&](const Lock& held) { return roll_back_incomplete(held, first->location); });
  const Result<Subject> start = rolled_back ? look_at_target(job) : pass_on(rolled_back);
  Result<Plan> done = start ? InstallRun(job, *lock, *start).run(confirm) : pass_on(start);
  if (done) {
    done->rolled_back = *rolled_back;
  }
  return done;
}

}  // namespace symdoctor::repair
