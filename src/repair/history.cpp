// --list, --undo and --drop.

#include <algorithm>

#include "durable.h"
#include "location.h"
#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/repair/repair.h"
#include "transaction.h"

namespace symdoctor::repair {
namespace {

using journal::Entry;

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

void drop(const JournalLocation& location, const Entry& entry, const std::vector<Entry>& entries, History& history) {
  if (!entry.install) {
    fail("it changed no package");
  }
  if (is_incomplete(location.home, entry, entries) && check_undo(location.home, entry)) {
    fail("it is incomplete, so undo it");
  }
  const RecordedRepair dropped = summarize(location, entry, RepairState::dropped);
  remove_file(journal::entry_path(location.home, entry.id));
  history.repairs.push_back(dropped);
}

// Returns the refusals.
std::vector<std::string> take_back_at(const JournalLocation& location, const Undo& wish, const Environment& shell,
                                      History& history) {
  const Lock lock = Lock::take(location.home, wish.before_waiting);
  std::vector<Entry> entries = entries_in(location.home);
  std::vector<std::string> refusals;
  for (std::size_t i = entries.size(); i-- > 0;) {
    const Entry entry = entries[i];
    if (!is_named(entry, wish.id)) {
      continue;
    }
    if (wish.drops) {
      if (const Result<void> done = caught([&] { drop(location, entry, entries, history); });
          !done && (entry.install || !wish.id.empty())) {
        refusals.push_back(fmt::format("repair {} is not dropped: {}", entry.id, done.error().message));
      }
      continue;
    }
    if (const std::string reason = refusal(location, entry, entries, wish); !reason.empty()) {
      refusals.push_back(fmt::format("repair {} is not undone: {}", entry.id, reason));
      continue;
    }
    const auto kept = caught([&] { return undo(lock, entry); });
    if (!kept) {
      fail("{}; run `symdoctor fix --undo` again to finish", kept.error().message);
    }
    append(history.kept, *kept);
    history.repairs.push_back(summarize(location, entry, RepairState::undone));
    for (const auto& [name, value] : deactivation(shell, entry)) {
      history.for_this_shell[name] = value;
    }
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return refusals;
}

// Numbers start from 1 in each journal, so an id means the first journal that has it: the environment's.
JournalLocation location_with(const std::vector<JournalLocation>& locations, const std::string& id) {
  for (const JournalLocation& location : locations) {
    if (any_of(entries_in(location.home), [&](const Entry& entry) { return is_named(entry, id); })) {
      return location;
    }
  }
  fail("there is no repair `{}`; `symdoctor fix --list` shows those that were applied", id);
}

}  // namespace

Result<History> list(const System& system, const std::string& python) {
  return caught([&] {
    History history;
    for (const JournalLocation& location : locations_to_review(system, python)) {
      const std::vector<Entry> entries = entries_in(location.home);
      history.journals.push_back(location.home);
      for (const Entry& entry : entries) {
        history.repairs.push_back(summarize(location, entry, state_of(location.home, entry, entries)));
      }
    }
    return history;
  });
}

Result<History> take_back(const System& system, const std::string& python, const Undo& undo) {
  return caught([&] {
    const std::vector<JournalLocation> all = locations_to_review(system, python);
    History history;
    std::vector<std::string> refusals;
    for (const JournalLocation& location : undo.id.empty() ? all : std::vector{location_with(all, undo.id)}) {
      history.journals.push_back(location.home);
      if (system.files().is_folder(location.home)) {
        append(refusals, take_back_at(location, undo, system.launch.environment, history));
      }
    }
    if (refusals.empty()) {
      return history;
    }
    for (const RecordedRepair& repair : history.repairs) {
      refusals.push_back(fmt::format("repair {} is {}", repair.id, name_of(repair.state)));
    }
    fail("{}", join(refusals, "; "));
  });
}

}  // namespace symdoctor::repair
