#include <elf.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "apply.h"
#include "snapshot.h"
#include "subject.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/repair/transaction.h"
#include "writes.h"

namespace symdoctor::repair {
namespace {

using journal::Entry;
using journal::FileEdit;

std::string time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

// That of the process in which a stub will be loaded.
std::uint16_t machine_of(const Subject& subject) {
  const target::LaunchPlan& target = subject.targets.front();
  for (const std::string& path : {target.launch.executable, target.path}) {
    if (const elf::File* file = path.empty() ? nullptr : subject.system.disk().elf_file(path)) {
      return file->header.machine;
    }
  }
  return EM_NONE;
}

// Makes the file's new contents and adds them to the entry, unless they are there already.
Result<void> add_change(const Subject& subject, const Write& write, Entry& entry, std::vector<std::string>& contents) {
  FileEdit change{.kind = write.kind, .path = write.path};
  files::Contents old;
  if (write.kind == FileEdit::Kind::replace) {
    const auto read = files::real_file_system()->read(write.path);
    if (!read) {
      return failure("cannot read {}: {}", write.path, files::describe(read.error()));
    }
    old = *read;
    change.before = journal::digest_of(old.bytes);
  } else {
    change.before = digest_at(write.path);
  }
  Result<std::string> bytes = contents_for(write, old.bytes, machine_of(subject));
  if (!bytes) {
    return pass_on(bytes);
  }
  change.after = journal::digest_of(*bytes, write.kind == FileEdit::Kind::link);
  if (change.before != change.after) {
    entry.changes.push_back(change);
    contents.push_back(std::move(*bytes));
  }
  return {};
}

Result<void> run_installer(const Lock& lock, const Subject& subject, const Staging& staging, Entry& entry) {
  const auto all_files = [&] {
    return staging.has_scripts ? files_in(subject.location.prefix) : std::vector<std::string>();
  };
  const std::vector<std::string> before = all_files();
  return begin_install(lock, entry, staging)
      .and_then([&] { return install::carry_out(subject.system, staging); })
      .and_then([&] {
        std::vector<std::string> strays = all_files();
        std::erase_if(strays,
                      [&](const std::string& path) { return std::binary_search(before.begin(), before.end(), path); });
        return finish_install(lock, entry, strays);
      });
}

bool has_incomplete(const Subject& subject) {
  return std::any_of(subject.journal.begin(), subject.journal.end(),
                     [&](const Entry& entry) { return is_incomplete(subject.location.home, entry, subject.journal); });
}

bool same_repairs(const Plan& a, const Plan& b) {
  return std::equal(
      a.repairs.begin(), a.repairs.end(), b.repairs.begin(), b.repairs.end(), [](const Repair& x, const Repair& y) {
        return x.fix.change.patches == y.fix.change.patches && x.fix.change.variables == y.fix.change.variables;
      });
}

struct Planned {
  Subject subject;
  Plan plan;
};

Result<Planned> look_and_plan(const Job& job) {
  return look_at_target(job).and_then([&](const Subject& subject) {
    return make_plan(subject, job.choice, Means::files).map([&](const Plan& plan) { return Planned{subject, plan}; });
  });
}

// The first plan was made without the lock, so another run may have come between. It is made again.
Result<Planned> apply_locked(const Job& job, const Planned& first, const std::function<bool(const Plan&)>& confirm) {
  const Result<Lock> lock = Lock::take(first.subject.location.home, job.before_waiting);
  const auto rolled_back =
      lock.and_then([&](const Lock& held) { return roll_back_incomplete(held, first.subject.location); });
  if (!rolled_back) {
    return pass_on(rolled_back);
  }
  Result<Planned> planned = look_and_plan(job);
  if (!planned) {
    return planned;
  }
  auto& [subject, plan] = *planned;
  if (subject.location.home != lock->home()) {
    return failure("the environment has changed since the plan was made; nothing was changed");
  }
  plan.rolled_back = *rolled_back;
  if (plan.repairs.empty() || (!same_repairs(plan, first.plan) && !confirm(plan))) {
    return planned;
  }
  if (const Result<void> done = carry_out(*lock, job, subject, plan); !done) {
    return tl::unexpected(after_failure(*lock, subject, done.error()));
  }
  return look_at_target(job).map([&](const Subject& repaired) {
    Planned result{repaired, planned->plan};
    result.plan.outcome = diagnosis::diagnose(repaired.system, repaired.targets);
    result.plan.pending = repaired.pending;
    return result;
  });
}

}  // namespace

Result<void> carry_out(const Lock& lock, const Job& job, const Subject& subject, Plan& plan) {
  Environment environment = subject.environment();
  for (const Repair& repair : plan.repairs) {
    Entry entry{.id = subject.next_id() + plan.applied.size(),
                .time = time_now(),
                .target = without_secrets(join(job.targets, " ")),
                .fix = repair.fix.id,
                .summary = repair.fix.summary,
                .activation = edits_for(environment, repair.fix.change.variables)};
    environment = changed(environment, repair.fix.change.variables);
    if (const std::shared_ptr<const Staging> staging = repair.fix.change.staging) {
      if (Result<void> done = run_installer(lock, subject, *staging, entry); !done) {
        return done;
      }
      plan.applied.push_back(summarize(subject.location, entry, RepairState::applied));
      continue;
    }
    std::vector<std::string> contents;
    Result<void> done;
    for (const Write& write : writes_for(*files::real_file_system(), subject.location, entry.id,
                                         repair.fix.change.patches, entry.activation)) {
      done = done.and_then([&] { return add_change(subject, write, entry, contents); });
    }
    if (done && entry.changes.empty()) {
      continue;
    }
    if (done = done.and_then([&] { return commit(lock, entry, contents); }); !done) {
      return done;
    }
    plan.applied.push_back(summarize(subject.location, entry, RepairState::applied));
  }
  return {};
}

bool roll_back(const Lock& lock, const Subject& subject) {
  const auto entries = journal::read_entries(*files::real_file_system(), lock.home());
  bool is_clean = entries.has_value();
  for (std::size_t left = is_clean ? entries->size() : 0; is_clean && left > 0; --left) {
    const Entry& entry = (*entries)[left - 1];
    is_clean = entry.id < subject.next_id() || undo(lock, entry).has_value();
  }
  return is_clean;
}

Error after_failure(const Lock& lock, const Subject& subject, const Error& cause) {
  return {cause.message + (roll_back(lock, subject)
                               ? "; nothing was changed"
                               : "; the repair is incomplete, and `symdoctor fix --undo` takes it back")};
}

Result<std::vector<RecordedRepair>> roll_back_incomplete(const Lock& lock, const JournalLocation& location) {
  const auto entries = journal::read_entries(*files::real_file_system(), lock.home());
  if (!entries) {
    return pass_on(entries);
  }
  std::vector<RecordedRepair> rolled_back;
  for (auto entry = entries->rbegin(); entry != entries->rend(); ++entry) {
    if (is_incomplete(lock.home(), *entry, *entries) && check_undo(lock.home(), *entry) &&
        later_user(*entry, *entries) == nullptr) {
      if (const auto undone = undo(lock, *entry); !undone) {
        return pass_on(undone);
      }
      rolled_back.push_back(summarize(location, *entry, RepairState::undone));
    }
  }
  return rolled_back;
}

Result<Plan> apply(const Job& job, const std::function<bool(const Plan&)>& confirm) {
  if (job.installs) {
    return apply_installs(job, confirm);
  }
  Result<Planned> planned = look_and_plan(job);
  // The first look takes no lock, so it may have caught another run's change half made.
  if (!planned && !job.choice.empty()) {
    planned = look_and_plan(job);
  }
  if (planned && (planned->plan.repairs.empty() ? has_incomplete(planned->subject) : confirm(planned->plan))) {
    planned = apply_locked(job, *planned, confirm);
  }
  if (!planned) {
    return pass_on(planned);
  }
  Plan& plan = planned->plan;
  if (job.checks) {
    plan.checks = target::check_loading(planned->subject.targets);
  }
  return plan;
}

}  // namespace symdoctor::repair
