#pragma once

// Paths as text. Nothing here looks at a disk, so nothing here folds `..`: after a symlink it leads elsewhere.

#include <string>
#include <string_view>

namespace symdoctor {

[[nodiscard]] std::string_view base_name(std::string_view path);
// "/" for a name in the root, "." for a name with no slash.
[[nodiscard]] std::string_view dir_name(std::string_view path);
// An absolute `name` stands alone.
[[nodiscard]] std::string join_path(std::string_view folder, std::string_view name);
// Whether `path` is `folder` or lies below it. Nothing is under an empty folder name.
[[nodiscard]] bool is_under(std::string_view path, std::string_view folder);

// The way from one real folder to another: "../lib", or "" when they are the same.
[[nodiscard]] std::string relative_path(std::string_view from, std::string_view to);

// Whether the name ends in `.so`, or in `.so.` and a version.
[[nodiscard]] bool is_library_name(std::string_view name);
// "libfoo" of "libfoo.so.1.2".
[[nodiscard]] std::string_view library_stem(std::string_view name);

}  // namespace symdoctor
