#pragma once

// What `scan` has to say.

#include <cstddef>
#include <string>
#include <vector>

#include "symdoctor/model/report.h"

namespace symdoctor {

struct Scanned {
  std::string kind;  // "environment", "directory", "file", "wheel" or "image"
  std::string path;
  std::string chosen_by;  // Of an environment that was not named: "VIRTUAL_ENV".
};

struct Scan {
  Report report;  // Its targets are the modules and the programs, then every other file that loads.
  std::vector<Scanned> scanned;
  std::size_t file_count = 0;  // The ELF files among what was scanned.
};

}  // namespace symdoctor
