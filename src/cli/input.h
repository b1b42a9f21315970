#pragma once

// What the user hands in: a file of this machine, a pipe, or `-` for the standard input.

#include <functional>
#include <string>
#include <string_view>

#include "symdoctor/base/result.h"

namespace symdoctor::cli {

// Hands over the bytes as they come, until `waits`, which is asked before each read, says no. The Error that it throws
// is the reason alone.
void read_in_pieces(
    const std::string& path, const std::function<void(std::string_view piece)>& take,
    const std::function<bool()>& waits = [] { return true; });
[[nodiscard]] Result<std::string> read_input(const std::string& path);

}  // namespace symdoctor::cli
