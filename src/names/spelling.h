#pragma once

// Work on demangled text. Mangled names cannot be compared piece by piece: one type more renumbers every substitution
// after it.

#include <string>
#include <string_view>

namespace symdoctor::names {

// As a programmer writes it: no default template arguments, and `string` for `basic_string<char>`. Namespaces stay.
[[nodiscard]] std::string shortened(std::string_view text);

[[nodiscard]] std::string without_string_abi(std::string_view text);
// Other ABI tags go too, as they serve the same end.
[[nodiscard]] std::string without_inline_namespaces(std::string_view text);
[[nodiscard]] std::string without_namespace_numbers(std::string_view text);

// A mangled name does not say which namespaces are inline. These look like a version: __1, v10, lts_20230125.
[[nodiscard]] bool is_version_namespace(std::string_view word);
// "Imf" of "Imf_3_1".
[[nodiscard]] std::string_view without_numbers(std::string_view word);

struct Signature {
  std::string name;   // Qualified, with its template arguments and any "virtual thunk to".
  std::string types;  // The return type of a template, and the parameters. Empty for what is no function.
};

[[nodiscard]] Signature signature_of(std::string_view text);

}  // namespace symdoctor::names
