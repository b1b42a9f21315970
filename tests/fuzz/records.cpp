// The input is a small disk. A form feed ends each file, and a file's first line is its path without the leading slash.

#include "symdoctor/packages/records.h"

#include <algorithm>

#include "fuzz.h"
#include "memory_disk.h"
#include "symdoctor/base/text.h"

namespace symdoctor::fuzzing {
namespace {

std::vector<files::Member> members_in(Bytes input) {
  const auto is_plain = [](std::string_view part) { return !part.empty() && part != "." && part != ".."; };
  std::vector<files::Member> members;
  for (const std::string_view file : fields(input, "\f")) {
    const std::size_t end = file.find('\n');
    const std::vector<std::string_view> parts = split(file.substr(0, end), "/");
    if (end > 0 && end < 100 && std::all_of(parts.begin(), parts.end(), is_plain)) {
      members.push_back({std::string(file.substr(0, end)), 0644, std::make_shared<std::string>(file.substr(end + 1))});
    }
  }
  return members;
}

}  // namespace

void fuzz(Bytes input) {
  const packages::Records records(disk_of(members_in(input)));
  for (const char* path : {"/e/lib/a.so", "/e/lib/python3.11/site-packages/a/a.so", "/usr/lib/a.so"}) {
    std::ignore = records.owner(path);
    std::ignore = records.clobbering(path);
  }
  for (const char* place : {"", "/e", "/e/lib/python3.11/site-packages"}) {
    for (const Package& package : records.installed(place)) {
      require_printable_when_escaped(describe(package));
      require(records.find(package.name, {place}).has_value(), "an installed package is found by its name");
      for (const std::string& path : records.files_of(package)) {
        require(path.starts_with('/'), "a package's files have absolute paths");
      }
    }
  }
  for (const packages::DamagedRecord& record : records.damaged()) {
    require(!record.reason.empty(), "damage has a reason");
  }
}

}  // namespace symdoctor::fuzzing
