#pragma once

#include <string>
#include <vector>

#include "symdoctor/model/report.h"

namespace symdoctor {

// One copy of something that `env` lists. What is unknown is empty; with no path, there is no copy.
struct Component {
  std::string id;
  std::string name;
  std::string version;
  OwnedFile file;
  std::string folder;                // Where a person would look for it.
  std::vector<std::string> details;  // "CUDA 12.4", "loaded by torch"
  bool is_aside = false;             // Left to -v: the environment does not use it, or few would ask about it.
};

struct EnvReport {
  Report report;
  std::string prefix;     // Of the Python environment.
  std::string site;       // Its own site directory.
  std::string chosen_by;  // "VIRTUAL_ENV"
  std::vector<Component> components;
  std::size_t file_count = 0;  // Of the scan.
};

}  // namespace symdoctor
