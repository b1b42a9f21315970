#include "symdoctor/journal/journal.h"

#include <zlib.h>

#include <algorithm>

#include "format.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::journal {

Digest digest_of(Bytes bytes, bool is_link) {
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return {.size = bytes.size(), .crc32 = static_cast<std::uint32_t>(sum), .is_link = is_link};
}

std::string home_in(std::string_view prefix) {
  return join_path(prefix, "symdoctor");
}

std::string user_home(const Environment& environment) {
  if (const std::string_view state = value_of(environment, "XDG_STATE_HOME"); state.starts_with('/')) {
    return home_in(state);
  }
  const std::string_view home = value_of(environment, "HOME");
  return home.starts_with('/') ? home_in(join_path(home, ".local/state")) : "";
}

std::string entry_path(std::string_view home, std::uint64_t id) {
  return fmt::format("{}/journal/{}.json", home, id);
}

std::string backup_path(std::string_view home, std::uint64_t id, std::size_t change) {
  return fmt::format("{}/backups/{}-{}.old", home, id, change + 1);
}

std::string saved_folder(std::string_view home, std::uint64_t id) {
  return fmt::format("{}/backups/{}", home, id);
}

Result<std::vector<Entry>> read_entries(const files::FileSystem& files, const std::string& home) {
  const std::string folder = join_path(home, "journal");
  const auto listing = files.list(folder);
  std::vector<Entry> entries;
  if (!listing) {
    if (listing.error() == std::errc::no_such_file_or_directory || listing.error() == std::errc::not_a_directory) {
      return entries;
    }
    return failure("cannot read the journal {}: {}", folder, files::describe(listing.error()));
  }
  for (const files::Entry& file : *listing) {
    const std::string path = join_path(folder, file.name);
    const auto id = to_number(std::string_view(file.name).substr(0, file.name.find('.')));
    if (!id || path != entry_path(home, *id)) {
      continue;
    }
    const auto contents = files.read(path);
    Result<Entry> entry =
        contents ? parse_entry(contents->bytes, home) : Entry{.damage = files::describe(contents.error())};
    if (!entry) {
      return failure("cannot use the journal entry {}: {}", path, entry.error().message);
    }
    entry->id = *id;
    entries.push_back(std::move(*entry));
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.id < b.id; });
  return entries;
}

bool is_own_edit(const files::FileSystem& files, const std::string& path, Bytes bytes, const Environment& environment) {
  std::vector<std::string> homes;
  for (std::string_view folder = path; folder.size() > 1;) {
    folder = dir_name(folder);
    homes.push_back(home_in(folder));
  }
  if (const std::string home = user_home(environment); !home.empty()) {
    homes.push_back(files.real_path_or_same(home));
  }
  for (const std::string& home : homes) {
    for (const Entry& entry : read_entries(files, home).value_or(std::vector<Entry>())) {
      for (const FileEdit& change : entry.changes) {
        if (change.path == path && change.after.size == bytes.size() && change.after == digest_of(bytes)) {
          return true;
        }
      }
    }
  }
  return false;
}

}  // namespace symdoctor::journal
