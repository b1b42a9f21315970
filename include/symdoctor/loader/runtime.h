#pragma once

#include <string>
#include <vector>

#include "symdoctor/elf/header.h"
#include "symdoctor/loader/disk.h"

namespace symdoctor::loader {

enum class Libc { glibc, musl };

// What one loader does differently from another, learned from its file without running it.
struct Runtime {
  Libc libc = Libc::glibc;
  int release = 36;  // The N of glibc 2.N.
  elf::Header header;
  std::vector<std::string> default_folders;
  std::string lib_token;  // $LIB
  std::string cache_path;
  std::string preload_path;
};

// `interpreter` must be a well-formed ELF file.
[[nodiscard]] Runtime read_runtime(const Disk& disk, const std::string& interpreter);

// The libc that a file was linked against, if it shows.
[[nodiscard]] std::optional<Libc> libc_of(const elf::File& file);

// The PT_INTERP that a compiler gives programs for this machine.
[[nodiscard]] std::string usual_interpreter(const elf::Header& header, Libc libc);

}  // namespace symdoctor::loader
