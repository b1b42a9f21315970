// --list, --undo and --drop.

#include <algorithm>

#include "durable.h"
#include "location.h"
#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/repair/repair.h"
#include "symdoctor/repair/transaction.h"

namespace symdoctor::repair {
namespace {

using journal::Entry;

Result<std::vector<Entry>> entries_at(const JournalLocation& location) {
  return journal::read_entries(*files::real_file_system(), location.home);
}

bool is_named(const Entry& entry, const std::string& id) {
  return id.empty() || id == std::to_string(entry.id) || id == entry.fix;
}

const Entry* later_on_same_file(const Entry& entry, const std::vector<Entry>& entries) {
  const auto same_path = [](const journal::FileEdit& a, const journal::FileEdit& b) { return a.path == b.path; };
  return first_where(entries, [&](const Entry& other) {
    return other.id > entry.id && std::find_first_of(other.changes.begin(), other.changes.end(), entry.changes.begin(),
                                                     entry.changes.end(), same_path) != other.changes.end();
  });
}

// Empty when the entry may be taken back.
std::string refusal(const JournalLocation& location, const Entry& entry, const std::vector<Entry>& entries,
                    const Undo& wish) {
  if (!entry.damage.empty()) {
    return fmt::format("{} is damaged ({}); restore it, or take the repair back by hand and delete it",
                       journal::entry_path(location.home, entry.id), entry.damage);
  }
  if (const Entry* user = later_user(entry, entries)) {
    return fmt::format("repair {} uses one of its files, and must be undone first", user->id);
  }
  // Each was tried on what the one before had left.
  if (const Entry* next = first_where(
          entries, [&](const Entry& other) { return other.id > entry.id && other.install && entry.install; })) {
    return fmt::format("repair {} changed packages after it, and must be undone or dropped first", next->id);
  }
  // Where a reinstall came between the two, this entry's result is gone and the later one does not rest on it.
  const Entry* later = later_on_same_file(entry, entries);
  if (later != nullptr && state_of(location.home, entry, entries) == RepairState::applied) {
    return fmt::format("repair {} changed one of its files again, and must be undone first", later->id);
  }
  if (const Result<void> safe = entry.install ? check_undo_of_packages(location.home, entry) : Result<void>(); !safe) {
    return safe.error().message + " (`symdoctor fix --drop` keeps things as they are, and frees the saved files)";
  }
  if (const Result<void> whole = check_undo(location.home, entry); !whole && !wish.keeps_changed) {
    return whole.error().message + " (--keep-changed leaves that file as it is, and undoes the rest)";
  }
  return "";
}

Result<void> drop(const JournalLocation& location, const Entry& entry, const std::vector<Entry>& entries,
                  History& history) {
  if (!entry.install) {
    return failure("it changed no package");
  }
  if (is_incomplete(location.home, entry, entries) && check_undo(location.home, entry)) {
    return failure("it is incomplete, so undo it");
  }
  const RecordedRepair dropped = summarize(location, entry, RepairState::dropped);
  return remove_file(journal::entry_path(location.home, entry.id)).map([&] { history.repairs.push_back(dropped); });
}

// Returns the refusals.
Result<std::vector<std::string>> take_back_at(const JournalLocation& location, const Undo& wish,
                                              const Environment& shell, History& history) {
  const Result<Lock> lock = Lock::take(location.home, wish.before_waiting);
  Result<std::vector<Entry>> entries = lock.and_then([&](const Lock& /*held*/) { return entries_at(location); });
  if (!entries) {
    return pass_on(entries);
  }
  std::vector<std::string> refusals;
  for (std::size_t i = entries->size(); i-- > 0;) {
    const Entry entry = (*entries)[i];
    if (!is_named(entry, wish.id)) {
      continue;
    }
    if (wish.drops) {
      if (const Result<void> done = drop(location, entry, *entries, history);
          !done && (entry.install || !wish.id.empty())) {
        refusals.push_back(fmt::format("repair {} is not dropped: {}", entry.id, done.error().message));
      }
      continue;
    }
    if (const std::string reason = refusal(location, entry, *entries, wish); !reason.empty()) {
      refusals.push_back(fmt::format("repair {} is not undone: {}", entry.id, reason));
      continue;
    }
    const auto kept = undo(*lock, entry);
    if (!kept) {
      return failure("{}; run `symdoctor fix --undo` again to finish", kept.error().message);
    }
    append(history.kept, *kept);
    history.repairs.push_back(summarize(location, entry, RepairState::undone));
    for (const auto& [name, value] : deactivation(shell, entry)) {
      history.for_this_shell[name] = value;
    }
    entries->erase(entries->begin() + static_cast<std::ptrdiff_t>(i));
  }
  return refusals;
}

// Numbers start from 1 in each journal, so an id means the first journal that has it: the environment's.
Result<std::vector<JournalLocation>> locations_with(const std::vector<JournalLocation>& locations,
                                                    const std::string& id) {
  for (const JournalLocation& location : locations) {
    const auto entries = entries_at(location);
    if (!entries) {
      return pass_on(entries);
    }
    if (std::any_of(entries->begin(), entries->end(), [&](const Entry& entry) { return is_named(entry, id); })) {
      return std::vector{location};
    }
  }
  return failure("there is no repair `{}`; `symdoctor fix --list` shows those that were applied", id);
}

}  // namespace

Result<History> list(const System& system, const std::string& python) {
  const auto locations = locations_to_review(system, python);
  if (!locations) {
    return pass_on(locations);
  }
  History history;
  for (const JournalLocation& location : *locations) {
    const auto entries = entries_at(location);
    if (!entries) {
      return pass_on(entries);
    }
    history.journals.push_back(location.home);
    for (const Entry& entry : *entries) {
      history.repairs.push_back(summarize(location, entry, state_of(location.home, entry, *entries)));
    }
  }
  return history;
}

Result<History> take_back(const System& system, const std::string& python, const Undo& undo) {
  auto locations = locations_to_review(system, python);
  if (locations && !undo.id.empty()) {
    locations = locations_with(*locations, undo.id);
  }
  if (!locations) {
    return pass_on(locations);
  }
  History history;
  std::vector<std::string> refusals;
  for (const JournalLocation& location : *locations) {
    history.journals.push_back(location.home);
    if (!system.files().is_folder(location.home)) {
      continue;
    }
    const auto refused = take_back_at(location, undo, system.launch.environment, history);
    if (!refused) {
      return pass_on(refused);
    }
    append(refusals, *refused);
  }
  if (refusals.empty()) {
    return history;
  }
  for (const RecordedRepair& repair : history.repairs) {
    refusals.push_back(fmt::format("repair {} is {}", repair.id, name_of(repair.state)));
  }
  return failure("{}", join(refusals, "; "));
}

}  // namespace symdoctor::repair
