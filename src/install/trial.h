#pragma once

// An installer decides by the records alone. So it is run on a skeleton, which has the environment's records and none
// of its files: it resolves as it would there, and nothing that is installed can be run or removed.

#include <string>
#include <vector>

#include "symdoctor/install/stage.h"
#include "symdoctor/process/child.h"

namespace symdoctor::install {

struct Trial {
  const System& system;
  std::string prefix;  // The environment's real path.
  Python python;       // May be null in a conda environment.
  std::string folder;  // In the scratch folder.
  std::vector<std::string> constraints;
  Staging staging;
};

// Each adds to the staging what these runs of one installer would do. They throw a Refusal, or a system_error where
// the scratch folder fails.
void try_wheels(Trial& trial, const std::vector<PackageChange>& steps);
void try_conda(Trial& trial, const std::vector<PackageChange>& steps);

// Returns what the installer printed. A failure is thrown as its cause in our words, with the installer's own.
std::string ask(const Trial& trial, std::string_view tool, std::vector<std::string> words,
                const EnvironmentChange& variables = {});

void put_file(const std::string& path, Bytes bytes);

// A move that begins where an earlier one of that package has ended continues it.
void add_move(Staging& staging, const PackageMove& move);

}  // namespace symdoctor::install
