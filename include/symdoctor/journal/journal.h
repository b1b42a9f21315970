#pragma once

// The stored record of applied repairs. docs/fix.md describes the format. An entry is written once, before the first
// change, and removed after the last one is taken back. How far a repair got is read from the files themselves.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <map>
#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"
#include "symdoctor/model/change.h"
#include "symdoctor/model/environment.h"

namespace symdoctor::journal {

// Enough of a file's bytes to notice that they have changed.
struct Digest {
  std::uint64_t size = 0;
  std::uint32_t crc32 = 0;
  bool is_link = false;  // The bytes are the name that it leads to.
  bool operator==(const Digest&) const = default;
};

[[nodiscard]] Digest digest_of(Bytes bytes, bool is_link = false);

struct FileEdit {
  enum class Kind { create, replace, link };
  Kind kind = Kind::create;
  std::string path;              // Absolute.
  std::optional<Digest> before;  // Nothing where there was no file.
  Digest after;
};

[[nodiscard]] std::string_view name_of(FileEdit::Kind kind);

// What activation does to a list such as LD_LIBRARY_PATH.
struct ListEdit {
  std::string variable;
  std::vector<std::string> drop;
  std::vector<std::string> prepend;
  std::vector<std::string> append;
  bool operator==(const ListEdit&) const = default;
};

// A run of an installer, which does its own writing. So the entry says beforehand what a trial has shown it to touch.
struct Install {
  std::vector<PackageMove> moves;
  std::vector<std::string> present;                  // Every package that was there, as "name version".
  std::vector<std::string> saved;                    // The files that it removes or replaces. Each has a backup.
  std::vector<std::string> added;                    // The files that were not there.
  std::map<std::string, std::uint32_t> old_folders;  // Those around the saved files, with their modes.
};

// The files as the installer has left them. While there is none, the install or its undo is incomplete.
using Receipt = std::map<std::string, Digest>;

struct Entry {
  std::uint64_t id = 0;
  std::string time;  // UTC, as in ISO 8601.
  std::string target;
  std::string fix;
  std::string summary;
  std::vector<FileEdit> changes;     // In the order in which they are made.
  std::vector<std::string> folders;  // Made for the changes; a parent comes before its children.
  std::vector<ListEdit> activation;
  std::optional<Install> install;
  std::string first_prefix;  // Where the environment was when the activation scripts were written.
  std::string damage;        // Why the entry cannot be read. Only its id is known then.
};

// A journal's home is the folder named `symdoctor`. This is the one in an environment.
[[nodiscard]] std::string home_in(std::string_view prefix);
// The one for repairs outside any environment, below XDG_STATE_HOME. Empty when not even HOME is set.
[[nodiscard]] std::string user_home(const Environment& environment);

[[nodiscard]] std::string entry_path(std::string_view home, std::uint64_t id);
[[nodiscard]] std::string backup_path(std::string_view home, std::uint64_t id, std::size_t change);
// Where an install's backups and its receipt are.
[[nodiscard]] std::string saved_folder(std::string_view home, std::uint64_t id);

[[nodiscard]] std::string serialize(const Receipt& receipt, std::string_view home);
[[nodiscard]] std::optional<Receipt> parse_receipt(Bytes text, std::string_view home);

// Paths inside the environment are stored relative to it, so that the journal of a copy speaks of the copy.
[[nodiscard]] std::string serialize(const Entry& entry, std::string_view home);
// The oldest first. No journal is an empty one. An entry of a later format is an error, since it may bear on the
// others.
[[nodiscard]] Result<std::vector<Entry>> read_entries(const files::FileSystem& files, const std::string& home);

// Whether the file at this real path, with these bytes, is the result of `symdoctor fix`. The journals asked are those
// of the folders above it, and the user's own.
[[nodiscard]] bool is_own_edit(const files::FileSystem& files, const std::string& path, Bytes bytes,
                               const Environment& environment = {});

}  // namespace symdoctor::journal
