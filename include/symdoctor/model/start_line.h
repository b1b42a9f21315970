#pragma once

#include <string>
#include <string_view>

namespace symdoctor {

// The line of a .pth file that opens this library, globally, whenever Python starts. Within a shell command it reads
// better with double quotes.
[[nodiscard]] std::string start_line(std::string_view library, char quote = '\'');

}  // namespace symdoctor
