#pragma once

#include <map>
#include <tuple>

#include "route.h"
#include "supply.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/loader/runtime.h"

namespace symdoctor::loader {

// What one resolution learns that holds for every other on the same disk.
struct Disk::Lessons {
  Memo<Runtime> runtimes;  // By the interpreter's path.
  Memo<Supply, std::tuple<const elf::File*, Libc, int>, std::map> supplies;
  // By the folders, and the subfolders that are tried in each.
  Memo<Signpost, std::pair<std::vector<std::string>, std::vector<std::string>>, std::map> signposts;
};

}  // namespace symdoctor::loader
