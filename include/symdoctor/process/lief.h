#pragma once

// The client of symdoctor-lief. LIEF parses hostile files in a process of its own, so its crash or hang is an error
// value here. Files travel as bytes, so they may come from a --root or a wheel, and the child never touches a disk.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "symdoctor/base/bytes.h"
#include "symdoctor/base/result.h"
#include "symdoctor/model/fix.h"

namespace symdoctor::process {

class Lief {
 public:
  // The symdoctor-lief beside this program's executable. PATH is never searched.
  Lief();
  explicit Lief(std::string program);

  // It may be absent, or have been copied without its libraries, or lie on a system without glibc.
  [[nodiscard]] bool can_start() const;

  // The file after the patches, which are of the kinds that change an ELF file.
  [[nodiscard]] Result<std::string> edit(Bytes file, const std::vector<Patch>& patches) const;
  // A library for this ELF machine whose functions only return their value. It needs no other library.
  [[nodiscard]] Result<std::string> stub(std::uint16_t machine, const std::string& soname,
                                         const std::map<std::string, std::int64_t>& functions) const;

 private:
  std::string m_program;
};

}  // namespace symdoctor::process
