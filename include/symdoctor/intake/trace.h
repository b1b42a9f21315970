#pragma once

// What glibc's loader says that it did, under LD_DEBUG.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/miss.h"

namespace symdoctor::intake {

// `files` has the opens, `libs` the paths, `reloc` whether an open is lazy, and `scopes` whether it is global.
constexpr std::string_view k_trace_categories = "files,libs,reloc,scopes";

struct TracedFile {
  std::string name;       // As it was asked for.
  std::string requester;  // The path of the file that asked; for the program, its argv[0].
  std::string path;       // The last one that was tried.
  bool is_mapped = false;
};

// The start of the program, or one dlopen.
struct TracedLoad {
  std::vector<TracedFile> files;  // For a dlopen, what was opened comes first.
  bool is_global = false;
  bool is_lazy = false;
  bool has_loaded = false;    // The loader got as far as the constructors.
  bool is_closed = false;     // It was unloaded again.
  bool is_inherited = false;  // It was made before this process was forked.
  std::size_t order = 0;      // Among the ends of this process's loads and lookups.
  // What the trace spells out. It says nothing of a file that is absent or refused.
  std::optional<Miss> error;
};

// One program in one process.
struct TracedProcess {
  int pid = 0;
  std::string name;  // argv[0]
  bool is_forked = false;
  bool is_run_by_hand = false;  // The loader was started as a program, as ldd does it.
  bool has_exited = false;      // It ran its destructors, so nothing of its trace is lost.
  // The folders of LD_LIBRARY_PATH. Nothing when no search got that far.
  std::optional<std::vector<std::string>> library_path;
  std::vector<TracedLoad> loads;  // The start first.
  // The last name that was not found outside a load. dlsym fails so, and so does a call that is bound lazily.
  std::optional<Miss> last_lookup;
  std::size_t last_lookup_order = 0;
};

// One file of LD_DEBUG_OUTPUT holds each program that its process ran, and what the forks of those did.
[[nodiscard]] std::vector<TracedProcess> read_trace(std::string_view text);

}  // namespace symdoctor::intake
