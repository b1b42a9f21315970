#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor {

// One word that a shell reads back as exactly these bytes. The result is printable, so it needs no more escaping.
// It is POSIX, except that unprintable bytes need `$'...'`, which dash lacks.
[[nodiscard]] std::string shell_word(std::string_view word);
[[nodiscard]] std::string shell_command(const std::vector<std::string>& words);

}  // namespace symdoctor
