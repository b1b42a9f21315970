#pragma once

// Changes to the real disk. Each is on the disk, and not only in memory, when it returns. A failure is thrown.

#include <string>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/result.h"

namespace symdoctor::repair {

// Of the entry itself, so a dangling link is something. What cannot be looked at is not taken for absent.
[[nodiscard]] bool is_absent(const std::string& path);
void sync_folder_of(const std::string& path);

// What is new gets the permissions of its folder and not of the umask: all who use an environment must read it.
void make_folder(const std::string& path);
// With `model`, the new file gets that file's mode, owner and extended attributes.
void write_new_file(const std::string& path, Bytes bytes, const std::string& model = {});
void make_symlink(const std::string& path, const std::string& destination);
// A hard link where the system allows one, which takes no room and keeps the very file. Else a copy.
void duplicate(const std::string& from, const std::string& to);
void move_over(const std::string& from, const std::string& to);
// What is not there needs no removing.
void remove_file(const std::string& path);
void remove_folder_if_empty(const std::string& path);

}  // namespace symdoctor::repair
