#pragma once

// What /proc tells of a running process.

#include <optional>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/model/environment.h"

namespace symdoctor::process {

struct MappedFile {
  std::string path;
  bool is_deleted = false;  // It was removed or replaced after it was mapped.
};

// Paths are as the process itself sees them.
struct Snapshot {
  std::string executable;  // The real path.
  std::string name;        // argv[0]
  std::string cwd;
  Environment environment;  // As it was at the start.
  // Something such as setproctitle has written over the block. The environment is then that of the nearest ancestor
  // that still has its own.
  bool is_environment_lost = false;
  std::string root;  // Where we see its root directory; empty when that is ours.
};

[[nodiscard]] Result<Snapshot> inspect(int pid);

// The base name of its executable; empty when that cannot be seen.
[[nodiscard]] std::string program_name(int pid);

// The files that it has mapped as code, from the highest address down, which is roughly the order of loading.
[[nodiscard]] Result<std::vector<MappedFile>> mapped_code(int pid);

}  // namespace symdoctor::process
