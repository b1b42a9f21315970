#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symdoctor::packages {

// What is unknown is empty.
struct MarkerContext {
  std::string python;  // "3.11"
  std::string machine;
  std::string extra;
};

// Whether a PEP 508 marker holds for CPython on Linux. Nothing when that depends on what is not known, or it is no
// marker.
[[nodiscard]] std::optional<bool> marker_holds(std::string_view marker, const MarkerContext& context);

}  // namespace symdoctor::packages
