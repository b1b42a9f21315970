#pragma once

#include <map>
#include <tuple>

#include "cached_bindings.h"
#include "search_path.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/loader/runtime.h"

namespace symdoctor::loader {

// What one resolution learns that holds for every other on the same disk.
struct Disk::ResolveMemo {
  Memo<Runtime> runtimes;  // By the interpreter's path.
  Memo<CachedBindings, std::tuple<const elf::File*, Libc, int>, std::map> supplies;
  // By the folders, and the subfolders that are tried in each.
  Memo<DirectoryIndex, std::pair<std::vector<std::string>, std::vector<std::string>>, std::map> indexes;
};

}  // namespace symdoctor::loader
