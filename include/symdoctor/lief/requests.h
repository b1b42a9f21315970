#pragma once

// What symdoctor-lief can do. main.cpp describes the words.

#include <cstdint>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"

namespace symdoctor::lief {

using FileBytes = std::vector<std::uint8_t>;
using Words = std::vector<std::string>;

// Each writes its answer to stdout, or throws an Error.
void edit(FileBytes file, const Words& words);
void stub(const Words& words);

}  // namespace symdoctor::lief
