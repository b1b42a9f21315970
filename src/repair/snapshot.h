#pragma once

// The way back from an install. Installers unlink and create, so a hard link keeps each old file.
//
//   apply: journal entry, backups, the installer, and the receipt last.
//   undo:  the receipt first, new files, old files, and the journal entry last.
//
// So an entry with no receipt was cut off somewhere, and undoing it again is always right.

#include <string>
#include <vector>

#include "symdoctor/packages/records.h"
#include "transaction.h"

namespace symdoctor::repair {

// Each package of the environment as "name version", sorted.
[[nodiscard]] std::vector<std::string> packages_present(const packages::Records& records, const std::string& prefix);

// Records the entry with what the staging will touch, and saves those files.
void begin_install(const Lock& lock, journal::Entry& entry, const Staging& staging);
// `strays` are new files that no trial could show.
void finish_install(const Lock& lock, const journal::Entry& entry, const std::vector<std::string>& strays);
// Every file of the environment, sorted, to see what conda's link scripts make.
[[nodiscard]] std::vector<std::string> files_in(const std::string& prefix);

[[nodiscard]] bool has_receipt(const std::string& home, const journal::Entry& entry);

// These answer for an entry with an install as their namesakes in transaction.h do.
[[nodiscard]] RepairState state_of_install(const std::string& home, const journal::Entry& entry,
                                           const std::vector<journal::Entry>& journal);
[[nodiscard]] Result<void> check_undo_of_files(const std::string& home, const journal::Entry& entry);
[[nodiscard]] std::vector<std::string> undo_install(const Lock& lock, const journal::Entry& entry);

// Why an undo would spoil what has been installed since; --keep-changed is no way around that.
[[nodiscard]] Result<void> check_undo_of_packages(const std::string& home, const journal::Entry& entry);

[[nodiscard]] std::uint64_t saved_bytes(const std::string& home, const journal::Entry& entry);

}  // namespace symdoctor::repair
