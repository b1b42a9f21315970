#pragma once

// A root's files, sorted by what they turn out to be.

#include <string>
#include <vector>

#include "scan_root.h"

namespace symdoctor::scan {

struct ScanFile {
  std::string path;
  const elf::File* file = nullptr;  // Null for a library that is damaged, or no ELF file at all.
};

struct ScanFiles {
  std::vector<ScanFile> programs;
  std::vector<ScanFile> libraries;
  std::vector<std::string> scripts;
  std::size_t elf_count = 0;  // With those that no loader has a say in, such as static programs.
  std::vector<Finding> findings;
};

// A link counts only when it leads to a file that is not there under a name of its own.
[[nodiscard]] ScanFiles sort_files(const System& system, const ScanOptions& options, const ScanRoot& scan_root);

}  // namespace symdoctor::scan
