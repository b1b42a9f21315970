#pragma once

// The paths, symbols and versions on either side of the loader's fixed words.

#include <optional>
#include <string>
#include <string_view>

#include "page.h"

namespace symdoctor::paste {

struct Field {
  std::string text;
  Span span;
};

// Whether the name is that of a library or a plug-in.
[[nodiscard]] bool is_loadable_name(std::string_view path);

// The path that ends at `end`, but for spaces and quotes.
[[nodiscard]] std::optional<Field> path_before(const Page& page, std::size_t end);
// The same with a colon after it. It is a library's name or has a slash, so it is not just any word.
[[nodiscard]] std::optional<Field> file_and_colon_before(const Page& page, std::size_t end);
// The path that follows `at`, up to the first of the `closers`; without one in reach, the next word.
[[nodiscard]] std::optional<Field> path_after(const Page& page, std::size_t at, std::string_view closers);
// The last library that a text names.
[[nodiscard]] std::string last_library_in(std::string_view text, std::string_view other_than);

// `begin` is where the message starts: if it was wrapped before, its width is known.
[[nodiscard]] std::optional<Field> symbol_after(const Page& page, std::size_t at, std::size_t begin);
[[nodiscard]] std::optional<Field> version_after(const Page& page, std::size_t at, std::size_t begin);

// Whether a word could only be a name from a program: it is not how English is written.
[[nodiscard]] bool looks_like_code(std::string_view word);
[[nodiscard]] bool is_name(std::string_view word);
// A mangled name with the underscores that Markdown took from it. Any other name is itself.
[[nodiscard]] std::string restored(const std::string& symbol);

}  // namespace symdoctor::paste
