#include "fuzz.h"
#include "memory_disk.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  const auto is_wanted = [](std::string_view name, Bytes /*start*/) { return !name.ends_with(".txt"); };
  const Result<std::vector<files::Member>> members = files::unzip(input, is_wanted, 1);
  if (!members) {
    require_printable_when_escaped(members.error().message);
    return;
  }
  const std::shared_ptr<const files::FileSystem> disk = disk_of(*members);
  for (const files::Member& member : *members) {
    for (const std::string_view part : split(member.name, "/")) {
      require(!part.empty() && part != "." && part != "..", "a name stays inside its folder");
    }
    const std::string path = "/" + member.name;
    require(disk->is_file(path), "a member can be found");
    std::ignore = disk->list(std::string(dir_name(path)));
  }
}

}  // namespace symdoctor::fuzzing
