#pragma once

#include <string>
#include <string_view>

#include "symdoctor/model/fix.h"

namespace symdoctor {

// The line of a .pth file that carries out a Patch::Kind::open_at_start. It says nothing when the library is gone, and
// one in the environment is named from the file's own folder, so that the environment can move. Within a shell command
// the line reads better with double quotes.
[[nodiscard]] std::string start_line(const Patch& patch, char quote = '\'');

}  // namespace symdoctor
