#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::target::shell {

// Words keep their quotes. An operator is one of ; ;; & && | || ( ), and a line's end is `;`. Comments, redirections
// and here-documents are left out.
[[nodiscard]] std::vector<std::string> tokens_of(std::string_view text);

// Just past the quote, the `$(...)`, the `${...}` or the escape that starts here; else one character on.
[[nodiscard]] std::size_t end_of_piece(std::string_view text, std::size_t at, bool is_quoted = false, int depth = 0);

}  // namespace symdoctor::target::shell
