#pragma once

#include <string_view>

#include "symdoctor/elf/file.h"

namespace symdoctor::elf {

// The highest numbered version that the file defines in a series: "GLIBCXX_3.4.30" for "GLIBCXX_". Empty for none.
[[nodiscard]] std::string_view newest_in(const File& file, std::string_view series);

}  // namespace symdoctor::elf
