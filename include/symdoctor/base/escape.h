#pragma once

#include <string>
#include <string_view>

namespace symdoctor {

// Whether the bytes are UTF-8 with no control, line-separator or bidirectional character.
[[nodiscard]] bool is_printable(std::string_view bytes);

// Names from files are arbitrary bytes. They stay raw inside the program and go through this once, on the way out:
// `\xNN` for each byte that is not printable and `\\` for a backslash, which can be reversed. The first `#` of `##[`
// is escaped too, because GitHub's runner obeys that sequence anywhere in a line.
[[nodiscard]] std::string escaped(std::string_view bytes);

}  // namespace symdoctor
