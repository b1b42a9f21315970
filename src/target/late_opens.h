#pragma once

#include <optional>
#include <string>

#include "symdoctor/system/system.h"

namespace symdoctor::target {

// A library that one beside it opens when it is used, as libcudnn does its parts.
struct Part {
  std::string opener;
  loader::Open open;  // Of the part itself, by its path.
};

[[nodiscard]] std::optional<Part> as_part(const System& system, const std::string& path);

}  // namespace symdoctor::target
