#pragma once

// Changes to the real disk. Each is on the disk, and not only in memory, when it returns.

#include <sys/stat.h>

#include <optional>
#include <string>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/result.h"

namespace symdoctor::repair {

// Of the entry itself, so a dangling link is something. Nothing only where there is nothing.
[[nodiscard]] Result<std::optional<struct stat>> look_at(const std::string& path);
[[nodiscard]] Result<void> sync_folder_of(const std::string& path);

// What is new gets the permissions of its folder and not of the umask: all who use an environment must read it.
[[nodiscard]] Result<void> make_folder(const std::string& path);
// With `model`, the new file gets that file's mode, owner and extended attributes.
[[nodiscard]] Result<void> write_new_file(const std::string& path, Bytes bytes, const std::string& model = {});
[[nodiscard]] Result<void> make_symlink(const std::string& path, const std::string& destination);
// A hard link where the system allows one, which takes no room and keeps the very file. Else a copy.
[[nodiscard]] Result<void> duplicate(const std::string& from, const std::string& to);
[[nodiscard]] Result<void> move_over(const std::string& from, const std::string& to);
// What is not there needs no removing.
[[nodiscard]] Result<void> remove_file(const std::string& path);
void remove_folder_if_empty(const std::string& path);

}  // namespace symdoctor::repair
