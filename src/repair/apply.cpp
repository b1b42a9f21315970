#include <elf.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "apply.h"
#include "snapshot.h"
#include "subject.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/install/stage.h"
#include "symdoctor/repair/activation.h"
#include "transaction.h"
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
void add_change(const Subject& subject, const Write& write, Entry& entry, std::vector<std::string>& contents) {
  FileEdit change{.kind = write.kind, .path = write.path};
  files::Contents old;
  if (write.kind == FileEdit::Kind::replace) {
    const auto read = files::real_file_system()->read(write.path);
    if (!read) {
      fail("cannot read {}: {}", write.path, files::describe(read.error()));
    }
    old = *read;
    change.before = journal::digest_of(old.bytes);
  } else {
    change.before = digest_at(write.path);
  }
  std::string bytes = contents_for(write, old.bytes, machine_of(subject));
  change.after = journal::digest_of(bytes, write.kind == FileEdit::Kind::link);
  if (change.before != change.after) {
    entry.changes.push_back(change);
    contents.push_back(std::move(bytes));
  }
}

void run_installer(const Lock& lock, const Subject& subject, const Staging& staging, Entry& entry) {
  const auto all_files = [&] {
    return staging.has_scripts ? files_in(subject.location.prefix) : std::vector<std::string>();
  };
  const std::vector<std::string> before = all_files();
  begin_install(lock, entry, staging);
  or_throw(install::carry_out(subject.system, staging));
  const auto is_new = [&](const std::string& path) { return !std::binary_search(before.begin(), before.end(), path); };
  finish_install(lock, entry, those_where(all_files(), is_new));
}

bool has_incomplete(const Subject& subject) {
  return any_of(subject.journal,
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

Planned look_and_plan(const Job& job) {
  const Subject subject = look_at_target(job);
  return {subject, make_plan(subject, job.choice, Means::files)};
}

// The first plan was made without the lock, so another run may have come between. It is made again.
Planned apply_locked(const Job& job, const Planned& first, const std::function<bool(const Plan&)>& confirm) {
  const Lock lock = Lock::take(first.subject.location.home, job.before_waiting);
  const std::vector<RecordedRepair> rolled_back = roll_back_incomplete(lock, first.subject.location);
  Planned planned = look_and_plan(job);
  Subject& subject = planned.subject;
  Plan& plan = planned.plan;
  if (subject.location.home != lock.home()) {
    fail("the environment has changed since the plan was made; nothing was changed");
  }
  plan.rolled_back = rolled_back;
  if (!plan.repairs.empty() && (same_repairs(plan, first.plan) || confirm(plan))) {
    or_roll_back(lock, subject, [&] { carry_out(lock, job, subject, plan); });
    subject = look_at_target(job);
    plan.outcome = diagnosis::diagnose(subject.system, subject.targets);
    plan.pending = subject.pending;
  }
  return planned;
}

Plan apply_files(const Job& job, const std::function<bool(const Plan&)>& confirm) {
  Result<Planned> first = caught([&] { return look_and_plan(job); });
  // The first look takes no lock, so it may have caught another run's change half made.
  Planned planned = first || job.choice.empty() ? or_throw(std::move(first)) : look_and_plan(job);
  if (planned.plan.repairs.empty() ? has_incomplete(planned.subject) : confirm(planned.plan)) {
    planned = apply_locked(job, planned, confirm);
  }
  if (job.checks) {
    planned.plan.checks = target::check_loading(planned.subject.targets);
  }
  return planned.plan;
}

}  // namespace

void carry_out(const Lock& lock, const Job& job, const Subject& subject, Plan& plan) {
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
      run_installer(lock, subject, *staging, entry);
    } else {
      std::vector<std::string> contents;
      for (const Write& write : writes_for(*files::real_file_system(), subject.location, entry.id,
                                           repair.fix.change.patches, entry.activation)) {
        add_change(subject, write, entry, contents);
      }
      if (entry.changes.empty()) {
        continue;
      }
      commit(lock, entry, contents);
    }
    plan.applied.push_back(summarize(subject.location, entry, RepairState::applied));
  }
}

bool roll_back(const Lock& lock, const Subject& subject) {
  const Result<void> undone = caught([&] {
    const std::vector<Entry> entries = entries_in(lock.home());
    for (auto entry = entries.rbegin(); entry != entries.rend() && entry->id >= subject.next_id(); ++entry) {
      undo(lock, *entry);
    }
  });
  return undone.has_value();
}

std::vector<RecordedRepair> roll_back_incomplete(const Lock& lock, const JournalLocation& location) {
  const std::vector<Entry> entries = entries_in(lock.home());
  std::vector<RecordedRepair> rolled_back;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (is_incomplete(lock.home(), *entry, entries) && check_undo(lock.home(), *entry) &&
        later_user(*entry, entries) == nullptr) {
      undo(lock, *entry);
      rolled_back.push_back(summarize(location, *entry, RepairState::undone));
    }
  }
  return rolled_back;
}

Result<Plan> apply(const Job& job, const std::function<bool(const Plan&)>& confirm) {
  return caught([&] { return job.installs ? apply_installs(job, confirm) : apply_files(job, confirm); });
}

}  // namespace symdoctor::repair
