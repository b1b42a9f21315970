#pragma once

// A territory's files, sorted by what they turn out to be.

#include <string>
#include <vector>

#include "territory.h"

namespace symdoctor::survey {

struct Held {
  std::string path;
  const elf::File* file = nullptr;  // Null for a library that is damaged, or no ELF file at all.
};

struct Holdings {
  std::vector<Held> programs;
  std::vector<Held> libraries;
  std::size_t elf_count = 0;  // With those that no loader has a say in, such as static programs.
  std::vector<Finding> findings;
};

// A link counts only when it leads to a file that is not there under a name of its own.
[[nodiscard]] Holdings take_stock(const intake::Request& request, const ScanOptions& options,
                                  const Territory& territory);

}  // namespace symdoctor::survey
