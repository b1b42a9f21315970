#pragma once

// The parts of a symbol's name. A pasted name is often cut short and does not demangle, so these read it directly.

#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::names {

// Readable, without parameters, and short enough for a title.
[[nodiscard]] std::string short_name(std::string_view symbol);

// The outermost namespace or class: "c10" of c10::Error::what(), and of its vtable. Empty when there is none.
[[nodiscard]] std::string scope_of(std::string_view symbol);

// The start that a library's names share: `png` of png_read_info, `cublas` of cublasCreate, or a C++ name's scope.
[[nodiscard]] std::string prefix_of(std::string_view symbol);

// A namespace such as `v2_1` or `lts_20230125`, by which a library keeps its releases apart.
[[nodiscard]] std::string release_namespace_of(std::string_view symbol);

}  // namespace symdoctor::names
