#pragma once

#include <cstdint>
#include <vector>

#include "symdoctor/lief/requests.h"

namespace symdoctor::lief {

// A library that holds code and has no names for it yet.
struct Template {
  FileBytes file;
  std::uint16_t code_section = 0;
  std::uint64_t code_address = 0;
  std::uint64_t function_size = 0;
};

// One function for each value, which it returns.
[[nodiscard]] Template stub_template(std::uint64_t machine, const std::vector<std::int64_t>& values);

}  // namespace symdoctor::lief
