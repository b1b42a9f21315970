#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor {

// One word that a shell reads back as exactly these bytes. The result is printable, so it needs no more escaping.
// It is POSIX, except that unprintable bytes need `$'...'`, which dash lacks.
[[nodiscard]] std::string shell_word(std::string_view word);
[[nodiscard]] std::string shell_command(const std::vector<std::string>& words);

enum class Shell { posix, fish, csh };

// The same in the shell's own way. csh has no escapes, so there an unprintable byte stays as it is.
[[nodiscard]] std::string shell_word_for(Shell shell, std::string_view word);

}  // namespace symdoctor
