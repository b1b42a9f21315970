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

struct LiefError {
  bool is_absent = false;  // symdoctor-lief is not installed, as opposed to having failed.
  std::string message;
};

template <typename T>
using LiefResult = tl::expected<T, LiefError>;

// How .symtab defines a name.
enum class Exposure {
  exported,
  hidden,  // Global, with hidden or internal visibility.
  local,   // `static`, left out by a version script, or hidden: most linkers turn a hidden symbol into a local one.
};

// What the sections of a file hold, and the loader never reads.
struct Inspection {
  bool has_symbol_table = false;            // False for a stripped file, in which absence proves nothing.
  std::map<std::string, Exposure> symbols;  // Those of the names asked for that .symtab defines.
  std::vector<std::string> compilers;       // The strings of .comment: "GCC: (Debian 12.2.0-14) 12.2.0".
  std::string build_id;                     // In hexadecimal; empty when there is none.
};

class Lief {
 public:
  // The symdoctor-lief beside this program's executable. PATH is never searched.
  Lief();
  explicit Lief(std::string program);

  [[nodiscard]] bool is_present() const;

  // Costs one process and one copy of the file, so ask for all names at once.
  [[nodiscard]] LiefResult<Inspection> inspect(Bytes file, const std::vector<std::string>& names) const;
  // The file after the patches, which are of the kinds that change an ELF file.
  [[nodiscard]] LiefResult<std::string> edit(Bytes file, const std::vector<Patch>& patches) const;
  // A library for this ELF machine whose functions only return their value. It needs no other library.
  [[nodiscard]] LiefResult<std::string> stub(std::uint16_t machine, const std::string& soname,
                                             const std::map<std::string, std::int64_t>& functions) const;

 private:
  std::string m_program;
};

}  // namespace symdoctor::process
