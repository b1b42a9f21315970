#pragma once

#include <optional>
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

  // Distributions backport, so where a behaviour has a message or a name of its own, that is looked for in the file.
  bool has_glibc_hwcaps = false;
  bool has_x86_capabilities = false;  // The legacy folder names haswell, avx512_1 and x86_64.
  bool refuses_pie = false;
  bool refuses_small_alignment = false;
  bool refuses_executable_stack = false;
  bool checks_file_length = false;  // Red Hat's do; the others map a truncated file, and crash.
  bool checks_isa_level = false;
  bool has_tls_tunables = false;
  bool knows_relr = false;
  bool stops_at_named_file = false;  // A versioned lookup never gets past the file that its need names.
  bool aborts_without_version_tables = false;
  bool has_assertions = false;
};

// `interpreter` must be a well-formed ELF file.
[[nodiscard]] Runtime read_runtime(const Disk& disk, const std::string& interpreter);

// The libc that a file was linked against, if it shows.
[[nodiscard]] std::optional<Libc> libc_of(const elf::File& file);

// The loader on this disk for a bare C program that opens `library`; failing that, for any machine that we model.
// `library` may be null.
[[nodiscard]] std::optional<std::string> usual_interpreter(const Disk& disk, const elf::File* library);

}  // namespace symdoctor::loader
