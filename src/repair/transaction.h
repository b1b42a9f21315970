#pragma once

// The only code that changes a user's files. The order is what makes a crash harmless:
//
//   apply: journal entry, folders, backups, new files under temporary names, then one rename each.
//   undo:  each change in reverse, temporary files, backups, folders, and the journal entry last.
//
// So whatever is on the disk is named by an entry, and each file is at any moment wholly old or wholly new. Undo goes
// by what it finds, so it also finishes an apply or an undo that was cut off. A failure is thrown.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/journal/journal.h"
#include "symdoctor/model/plan.h"
#include "symdoctor/process/descriptor.h"

namespace symdoctor::repair {

// The sole right to change a journal and what it records. A journal that is empty in the end leaves no trace.
class Lock {
 public:
  // Waits for another run, after calling `before_waiting`.
  [[nodiscard]] static Lock take(const std::string& home, const std::function<void()>& before_waiting);
  Lock(Lock&&) = default;
  ~Lock();

  [[nodiscard]] const std::string& home() const { return m_home; }

 private:
  Lock(std::string home, process::Descriptor file) : m_home(std::move(home)), m_file(std::move(file)) {}

  std::string m_home;
  process::Descriptor m_file;
};

// Of the file or the link itself. Nothing for anything else, and for what cannot be read.
[[nodiscard]] std::optional<journal::Digest> digest_at(const std::string& path);

[[nodiscard]] std::vector<journal::Entry> entries_in(const std::string& home);

void record(const Lock& lock, const journal::Entry& entry);

// `contents` has the bytes of each change, or a link's destination. The entry's folders are filled in here.
// After a failure the entry may be in the journal, for undo() to take back.
void commit(const Lock& lock, journal::Entry entry, const std::vector<std::string>& contents);

// `journal` is all entries, this one included.
[[nodiscard]] RepairState state_of(const std::string& home, const journal::Entry& entry,
                                   const std::vector<journal::Entry>& journal);

// The same question for one state, which does not read all the files of an install.
[[nodiscard]] bool is_incomplete(const std::string& home, const journal::Entry& entry,
                                 const std::vector<journal::Entry>& journal);

// A later repair whose files name a stub or a link that this one made. It found that file in place, and so does not
// list it.
[[nodiscard]] const journal::Entry* later_user(const journal::Entry& entry, const std::vector<journal::Entry>& journal);

// Why the entry cannot be taken back whole.
[[nodiscard]] Result<void> check_undo(const std::string& home, const journal::Entry& entry);
// Returns the paths that have changed since and were left as they are.
std::vector<std::string> undo(const Lock& lock, const journal::Entry& entry);

}  // namespace symdoctor::repair
