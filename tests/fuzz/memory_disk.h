#pragma once

#include "symdoctor/files/archive.h"

namespace symdoctor::fuzzing {

class EmptyDisk final : public files::FileSystem {
 public:
  files::Outcome<files::Contents> read(const std::string& /*path*/) const override { return k_absent; }
  files::Outcome<files::Status> status(const std::string& /*path*/) const override { return k_absent; }
  files::Outcome<std::string> read_link(const std::string& /*path*/) const override { return k_absent; }
  files::Outcome<std::vector<files::Entry>> list(const std::string& /*path*/) const override { return k_absent; }

 private:
  static constexpr tl::unexpected<std::errc> k_absent{std::errc::no_such_file_or_directory};
};

inline std::shared_ptr<const files::FileSystem> disk_of(const std::vector<files::Member>& members) {
  std::map<std::string, files::Member> added;
  for (const files::Member& member : members) {
    added["/" + member.name] = member;
  }
  return files::overlay_file_system(std::make_shared<EmptyDisk>(), std::move(added), {});
}

}  // namespace symdoctor::fuzzing
