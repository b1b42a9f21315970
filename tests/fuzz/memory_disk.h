#pragma once

#include "symdoctor/files/archive.h"

namespace symdoctor::fuzzing {

inline std::shared_ptr<const files::FileSystem> disk_of(const std::vector<files::Member>& members) {
  std::map<std::string, files::Member> added;
  for (const files::Member& member : members) {
    added["/" + member.name] = member;
  }
  return files::overlay_file_system(nullptr, std::move(added), {});
}

}  // namespace symdoctor::fuzzing
