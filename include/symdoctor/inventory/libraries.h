#pragma once

// The shared libraries that are installed here, whether or not a loader would find them.

#include <cstddef>
#include <string>
#include <vector>

#include "symdoctor/loader/link_map.h"
#include "symdoctor/model/environment.h"
#include "symdoctor/python/interpreter.h"
#include "symdoctor/system/system.h"

namespace symdoctor::inventory {

// Every file below the folder whose name is that of a shared object, sorted. Symlinks to folders are not followed, and
// folders that hold no code (`include`, `__pycache__`) are left out. The walk ends after `most_folders`, shallowest
// first.
[[nodiscard]] std::vector<std::string> libraries_below(const loader::Disk& disk, const std::string& folder,
                                                       std::size_t most_folders = 100'000);

// Those that lie in the folders themselves.
[[nodiscard]] std::vector<std::string> libraries_in(const loader::Disk& disk, const std::vector<std::string>& folders);

// Those of a Python environment: its prefix's `lib` and its site directories.
[[nodiscard]] std::vector<std::string> libraries_of(const loader::Disk& disk, const python::Interpreter& python);

// The real folders in which an object, or one of those that brought it in, looks for libraries.
[[nodiscard]] std::vector<std::string> searched_folders(const loader::LinkMap& map, loader::ObjectId needer);

// The folders that ld.so.conf lists. The loader sees them only through its cache.
[[nodiscard]] std::vector<std::string> configured_folders(const files::FileSystem& files);

// Where toolkits are put: the `lib` folders below /usr/local and /opt, and below the homes that variables such as
// CUDA_HOME name.
[[nodiscard]] std::vector<std::string> toolkit_folders(const System& system);

// Whether the path is that of a file to link against and never to load: a stub, or part of a compiler's sysroot.
[[nodiscard]] bool is_for_linking_only(std::string_view path);

}  // namespace symdoctor::inventory
