#pragma once

// What the sections of a file hold. The loader never reads them, so a damaged table only means an empty answer.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/bytes.h"

namespace symdoctor::elf {

[[nodiscard]] Bytes section_named(Bytes file, std::string_view name);

// Those of the names that .symtab defines, each with whether it is global and visible there.
[[nodiscard]] std::map<std::string_view, bool> defined_in_symtab(Bytes file, std::vector<std::string_view> names);

}  // namespace symdoctor::elf
