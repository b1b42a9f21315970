#pragma once

// A folder's name may hold spaces, brackets, quotes and colons, all of which also end a path in a message. What tells
// the two apart is a slash on either side.

#include <cstddef>
#include <string_view>

namespace symdoctor::paste {

// Whether the text between two slashes is one name, and not the end of a path, some words and the start of another.
[[nodiscard]] bool is_folder_name(std::string_view text);

// Where the path starts whose last plain word is from `begin` to `end`.
[[nodiscard]] std::size_t path_begin(std::string_view text, std::size_t begin, std::size_t end);

// Where the file's own name starts, in the path that starts at `begin`.
[[nodiscard]] std::size_t past_folders(std::string_view text, std::size_t begin);

}  // namespace symdoctor::paste
