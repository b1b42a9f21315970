#pragma once

#include <string>
#include <vector>

#include "symdoctor/system/system.h"

namespace symdoctor::inventory {

// One of Environment Modules or of Lmod.
struct Modulefile {
  std::string name;                  // "fftw/3.3.10"
  std::vector<std::string> folders;  // The real folders that it adds to LD_LIBRARY_PATH.
};

// Those on MODULEPATH that add any, the newest version of each first. Only plain assignments in them are understood.
[[nodiscard]] std::vector<Modulefile> modulefiles(const System& system);

}  // namespace symdoctor::inventory
