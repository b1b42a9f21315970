#include "transaction.h"

#include <algorithm>
#include <cstdio>

#include "durable.h"
#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::repair {
namespace {

using journal::Digest;
using journal::Entry;
using journal::FileEdit;

struct Found {
  bool exists = true;
  std::optional<Digest> digest;

  [[nodiscard]] bool is(const std::optional<Digest>& wanted) const { return wanted ? digest == wanted : !exists; }
};

Found found_at(const std::string& path) {
  return {.exists = !is_absent(path), .digest = digest_at(path)};
}

// The same, as it will be once the later entries are undone.
Found found_beneath(const FileEdit& change, std::uint64_t id, const std::vector<Entry>& entries) {
  Found found = found_at(change.path);
  for (auto entry = entries.rbegin(); entry != entries.rend() && entry->id > id; ++entry) {
    for (const FileEdit& later : entry->changes) {
      if (later.path == change.path && found.is(later.after)) {
        found = {.exists = later.before.has_value(), .digest = later.before};
      }
    }
  }
  return found;
}

// Beside the file, since a rename stays within one file system. No loader, Python or shell picks up such a name.
std::string temporary_for(const Entry& entry, std::size_t index) {
  return fmt::format("{}/.symdoctor-{}-{}.new", dir_name(entry.changes[index].path), entry.id, index + 1);
}

// Those that are missing, and those that an earlier repair made: the last one to leave removes them.
std::vector<std::string> folders_for(const Entry& entry, const std::vector<Entry>& earlier) {
  std::vector<std::string> folders;
  for (const FileEdit& change : entry.changes) {
    for (std::string folder(dir_name(change.path)); folder.size() > 1; folder = dir_name(folder)) {
      const bool is_ours = any_of(earlier, [&](const Entry& other) { return is_in(other.folders, folder); });
      if (!is_ours && access(folder.c_str(), F_OK) == 0) {
        break;
      }
      folders.push_back(folder);
    }
  }
  sort_unique(folders);
  return folders;
}

void back_up(const std::string& home, const Entry& entry, std::size_t index) {
  const FileEdit& change = entry.changes[index];
  const std::string backup = journal::backup_path(home, entry.id, index);
  if (change.before) {
    make_folder(std::string(dir_name(backup)));
    duplicate(change.path, backup);
  }
  if (!found_at(change.before ? backup : change.path).is(change.before)) {
    fail("{} has changed since the plan was made", change.path);
  }
}

void stage(const Entry& entry, std::size_t index, const std::string& contents) {
  const FileEdit& change = entry.changes[index];
  const std::string temporary = temporary_for(entry, index);
  change.kind == FileEdit::Kind::link ? make_symlink(temporary, contents)
                                      : write_new_file(temporary, contents, change.before ? change.path : "");
  if (!found_at(temporary).is(change.after)) {
    fail("the new {} does not read back as it was written", change.path);
  }
}

void restore(const std::string& home, const Entry& entry, std::size_t index) {
  const FileEdit& change = entry.changes[index];
  const std::string backup = journal::backup_path(home, entry.id, index);
  if (!change.before) {
    remove_file(change.path);
  } else if (std::rename(backup.c_str(), change.path.c_str()) == 0) {
    sync_folder_of(change.path);
  } else {
    // The backup lies on another file system.
    const std::string temporary = temporary_for(entry, index);
    try {
      duplicate(backup, temporary);
      move_over(temporary, change.path);
    } catch (const Error&) {
      unlink(temporary.c_str());
      throw;
    }
  }
}

bool has_backup(const std::string& home, const Entry& entry, std::size_t index) {
  const FileEdit& change = entry.changes[index];
  return !change.before || found_at(journal::backup_path(home, entry.id, index)).is(change.before);
}

// The libraries that a repair's links, .pth lines and preloads lead to.
std::vector<std::string> libraries_behind(const Entry& entry) {
  std::vector<std::string> paths;
  for (const FileEdit& change : entry.changes) {
    if (change.after.is_link) {
      paths.push_back(change.path);
    } else if (change.path.ends_with(".pth")) {
      append(paths,
             mapped(python::start_opens_in(*files::real_file_system(), change.path), &python::StartOpen::library));
    }
  }
  for (const journal::ListEdit& edit : entry.activation) {
    append(paths, those_where(edit.prepend, [](const std::string& one) { return one.starts_with('/'); }));
  }
  return paths;
}

}  // namespace

std::optional<Digest> digest_at(const std::string& path) {
  const auto disk = files::real_file_system();
  if (const auto destination = disk->read_link(path)) {
    return journal::digest_of(*destination, true);
  }
  const auto contents = disk->read(path);
  return contents ? std::optional(journal::digest_of(contents->bytes)) : std::nullopt;
}

std::vector<Entry> entries_in(const std::string& home) {
  return or_throw(journal::read_entries(*files::real_file_system(), home));
}

void record(const Lock& lock, const Entry& entry) {
  const std::string& home = lock.home();
  const std::string temporary = join_path(home, "journal/new");
  make_folder(join_path(home, "journal"));
  remove_file(temporary);
  write_new_file(temporary, journal::serialize(entry, home));
  move_over(temporary, journal::entry_path(home, entry.id));
}

void commit(const Lock& lock, Entry entry, const std::vector<std::string>& contents) {
  entry.folders = folders_for(entry, entries_in(lock.home()));
  record(lock, entry);
  std::for_each(entry.folders.begin(), entry.folders.end(), make_folder);
  for (std::size_t i = 0; i < entry.changes.size(); ++i) {
    back_up(lock.home(), entry, i);
    stage(entry, i, contents[i]);
  }
  for (std::size_t i = 0; i < entry.changes.size(); ++i) {
    move_over(temporary_for(entry, i), entry.changes[i].path);
  }
}

RepairState state_of(const std::string& home, const Entry& entry, const std::vector<Entry>& journal) {
  if (!entry.damage.empty()) {
    return RepairState::damaged;
  }
  if (entry.install) {
    return state_of_install(home, entry, journal);
  }
  bool is_cut_off = false;
  bool is_stale = false;
  for (std::size_t i = 0; i < entry.changes.size(); ++i) {
    const FileEdit& change = entry.changes[i];
    const Found found = found_beneath(change, entry.id, journal);
    if (found.is(change.after)) {
      continue;
    }
    if (found.exists && !found.is(change.before)) {
      return RepairState::changed;
    }
    // An apply that is cut off leaves its temporary file or no backup, and an undo uses the backup up. So an edit that
    // is gone beside its backup was an installer's doing.
    const bool was_replaced =
        change.before && !is_absent(journal::backup_path(home, entry.id, i)) && is_absent(temporary_for(entry, i));
    (was_replaced || is_absent(std::string(dir_name(change.path))) ? is_stale : is_cut_off) = true;
  }
  const auto is_gone = [](const std::string& path) { return access(path.c_str(), F_OK) != 0; };
  if (is_cut_off) {
    return RepairState::incomplete;
  }
  return is_stale || any_of(libraries_behind(entry), is_gone) ? RepairState::stale : RepairState::applied;
}

bool is_incomplete(const std::string& home, const Entry& entry, const std::vector<Entry>& journal) {
  return entry.install ? !has_receipt(home, entry) : state_of(home, entry, journal) == RepairState::incomplete;
}

const Entry* later_user(const Entry& entry, const std::vector<Entry>& journal) {
  for (const FileEdit& made : entry.changes) {
    if (made.kind == FileEdit::Kind::replace || !is_library_name(base_name(made.path)) || is_absent(made.path)) {
      continue;
    }
    const std::string name = join_path(base_name(dir_name(made.path)), base_name(made.path));
    const auto names_it = [&](const FileEdit& change) {
      const files::Contents contents = files::real_file_system()->read_or_empty(change.path);
      return contains(contents.bytes, name);
    };
    if (const Entry* user = first_where(
            journal, [&](const Entry& other) { return other.id > entry.id && any_of(other.changes, names_it); })) {
      return user;
    }
  }
  return nullptr;
}

Result<void> check_undo(const std::string& home, const Entry& entry) {
  if (entry.install) {
    return check_undo_of_packages(home, entry).and_then([&] { return check_undo_of_files(home, entry); });
  }
  for (std::size_t i = 0; i < entry.changes.size(); ++i) {
    const FileEdit& change = entry.changes[i];
    const Found found = found_at(change.path);
    if (found.is(change.before) || !found.exists) {
      continue;
    }
    if (!found.is(change.after)) {
      return failure("{} has changed since", change.path);
    }
    if (!has_backup(home, entry, i)) {
      return failure("the backup of {} is missing or has changed: {}", change.path,
                     journal::backup_path(home, entry.id, i));
    }
  }
  return {};
}

std::vector<std::string> undo(const Lock& lock, const Entry& entry) {
  if (entry.install) {
    return undo_install(lock, entry);
  }
  std::vector<std::string> kept;
  for (std::size_t i = entry.changes.size(); i-- > 0;) {
    const FileEdit& change = entry.changes[i];
    const Found found = found_at(change.path);
    remove_file(temporary_for(entry, i));
    // What an uninstall has removed is not brought back.
    if (found.is(change.before) || !found.exists) {
      continue;
    }
    if (found.is(change.after) && has_backup(lock.home(), entry, i)) {
      restore(lock.home(), entry, i);
    } else {
      kept.push_back(change.path);
    }
  }
  for (std::size_t i = 0; i < entry.changes.size(); ++i) {
    remove_file(journal::backup_path(lock.home(), entry.id, i));
  }
  std::for_each(entry.folders.rbegin(), entry.folders.rend(), remove_folder_if_empty);
  remove_file(journal::entry_path(lock.home(), entry.id));
  return kept;
}

}  // namespace symdoctor::repair
