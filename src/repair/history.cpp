// --list and --undo.

#include <algorithm>

#include "site.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/repair/activation.h"
#include "symdoctor/repair/repair.h"
#include "symdoctor/repair/transaction.h"

namespace symdoctor::repair {
namespace {

using journal::Entry;

Result<std::vector<Entry>> entries_at(const Site& site) {
  return journal::read_entries(*files::real_file_system(), site.home);
}

bool is_named(const Entry& entry, const std::string& id) {
  return id.empty() || id == std::to_string(entry.id) || id == entry.fix;
}

const Entry* later_on_same_file(const Entry& entry, const std::vector<Entry>& entries) {
  const auto same_path = [](const journal::Change& a, const journal::Change& b) { return a.path == b.path; };
  return first_where(entries, [&](const Entry& other) {
    return other.id > entry.id && std::find_first_of(other.changes.begin(), other.changes.end(), entry.changes.begin(),
                                                     entry.changes.end(), same_path) != other.changes.end();
  });
}

// Empty when the entry may be taken back.
std::string refusal(const Site& site, const Entry& entry, const std::vector<Entry>& entries, const Undo& wish) {
  if (!entry.damage.empty()) {
    return fmt::format("{} is damaged ({}); restore it, or take the repair back by hand and delete it",
                       journal::entry_path(site.home, entry.id), entry.damage);
  }
  if (const Entry* user = later_user(entry, entries)) {
    return fmt::format("repair {} uses one of its files, and must be undone first", user->id);
  }
  // Where a reinstall came between the two, this entry's result is gone and the later one does not rest on it.
  const Entry* later = later_on_same_file(entry, entries);
  if (later != nullptr && state_of(site.home, entry, entries) == RepairState::applied) {
    return fmt::format("repair {} changed one of its files again, and must be undone first", later->id);
  }
  if (const Result<void> whole = check_undo(site.home, entry); !whole && !wish.keeps_changed) {
    return whole.error().message + " (--keep-changed leaves that file as it is, and undoes the rest)";
  }
  return "";
}

// Returns the refusals.
Result<std::vector<std::string>> take_back_at(const Site& site, const Undo& wish, const Environment& shell,
                                              History& history) {
  const Result<Lock> lock = Lock::take(site.home, wish.before_waiting);
  Result<std::vector<Entry>> entries = lock.and_then([&](const Lock& /*held*/) { return entries_at(site); });
  if (!entries) {
    return pass_on(entries);
  }
  std::vector<std::string> refusals;
  for (std::size_t i = entries->size(); i-- > 0;) {
    const Entry entry = (*entries)[i];
    if (!is_named(entry, wish.id)) {
      continue;
    }
    if (const std::string reason = refusal(site, entry, *entries, wish); !reason.empty()) {
      refusals.push_back(fmt::format("repair {} is not undone: {}", entry.id, reason));
      continue;
    }
    const auto kept = undo(*lock, entry);
    if (!kept) {
      return failure("{}; run `symdoctor fix --undo` again to finish", kept.error().message);
    }
    append(history.kept, *kept);
    history.repairs.push_back(summarize(site, entry, RepairState::undone));
    for (const auto& [name, value] : deactivation(shell, entry)) {
      history.for_this_shell[name] = value;
    }
    entries->erase(entries->begin() + static_cast<std::ptrdiff_t>(i));
  }
  return refusals;
}

// Numbers start from 1 in each journal, so an id means the first journal that has it: the environment's.
Result<std::vector<Site>> sites_with(const std::vector<Site>& sites, const std::string& id) {
  for (const Site& site : sites) {
    const auto entries = entries_at(site);
    if (!entries) {
      return pass_on(entries);
    }
    if (std::any_of(entries->begin(), entries->end(), [&](const Entry& entry) { return is_named(entry, id); })) {
      return std::vector{site};
    }
  }
  return failure("there is no repair `{}`; `symdoctor fix --list` shows those that were applied", id);
}

}  // namespace

Result<History> list(const intake::Request& request) {
  const auto sites = sites_to_review(request);
  if (!sites) {
    return pass_on(sites);
  }
  History history;
  for (const Site& site : *sites) {
    const auto entries = entries_at(site);
    if (!entries) {
      return pass_on(entries);
    }
    history.journals.push_back(site.home);
    for (const Entry& entry : *entries) {
      history.repairs.push_back(summarize(site, entry, state_of(site.home, entry, *entries)));
    }
  }
  return history;
}

Result<History> take_back(const intake::Request& request, const Undo& undo) {
  auto sites = sites_to_review(request);
  if (sites && !undo.id.empty()) {
    sites = sites_with(*sites, undo.id);
  }
  if (!sites) {
    return pass_on(sites);
  }
  History history;
  std::vector<std::string> refusals;
  for (const Site& site : *sites) {
    history.journals.push_back(site.home);
    if (!request.files().is_folder(site.home)) {
      continue;
    }
    const auto refused = take_back_at(site, undo, request.launch.environment, history);
    if (!refused) {
      return pass_on(refused);
    }
    append(refusals, *refused);
  }
  if (refusals.empty()) {
    return history;
  }
  for (const RecordedRepair& repair : history.repairs) {
    refusals.push_back(fmt::format("repair {} is undone", repair.id));
  }
  return failure("{}", join(refusals, "; "));
}

}  // namespace symdoctor::repair
