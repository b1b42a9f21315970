#pragma once

#include <map>
#include <tuple>

#include "supply.h"
#include "symdoctor/base/memo.h"
#include "symdoctor/loader/runtime.h"

namespace symdoctor::loader {

// What one resolution learns that holds for every other on the same disk.
struct Disk::Lessons {
  Memo<Runtime> runtimes;  // By the interpreter's path.
  Memo<Supply, std::tuple<const elf::File*, Libc, int>, std::map> supplies;
};

}  // namespace symdoctor::loader
