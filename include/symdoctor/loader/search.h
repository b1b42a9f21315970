#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/loader/link_map.h"

namespace symdoctor::loader {

enum class Outcome {
  usable,
  no_folder,
  absent,
  skipped,      // It is there, and the search goes on: no permission, another machine, a newer kernel.
  other_class,  // Skipped too, but named in the error if nothing else is found.
  ends_list,    // An error such as a symlink loop: the rest of this one list is dropped.
  refused,      // It ends the whole load, even if a good file comes later.
};

// One path that the loader tries.
struct Attempt {
  std::string path;
  Place place;
  std::string folder;  // The entry with its tokens expanded.
  Outcome outcome = Outcome::absent;
  std::string reason;                 // In the loader's words, where it has any.
  int error_number = 0;               // The errno that follows the reason in its message.
  bool error_names_path = true;       // Its message shows this path, and not the name that was asked for.
  const ParsedFile* image = nullptr;  // Set when the file could be read.
  const elf::File* file = nullptr;    // Set when it is usable.
  const Patch* stub = nullptr;
};

enum class Trace {
  places,
  files,  // Quicker on a long path: it may leave out the places that have no such file.
};

// Every place where `requester` looks for `name`, in order, and on past the one that ends the real search.
[[nodiscard]] std::vector<Attempt> trace_search(const LinkMap& map, ObjectId requester, std::string_view name,
                                                Trace trace = Trace::places);

// The attempt that ends the real search, if one does.
[[nodiscard]] const Attempt* deciding_attempt(const std::vector<Attempt>& attempts);

// The process's ld.so.cache, as paths.
[[nodiscard]] std::vector<std::string> cached_libraries(const LinkMap& map);

// Whether LD_LIBRARY_PATH and most of LD_PRELOAD are ignored, because the program gains privileges.
[[nodiscard]] bool is_secure(const LinkMap& map);

}  // namespace symdoctor::loader
