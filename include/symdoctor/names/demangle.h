#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace symdoctor::names {

// The C++ name, as __cxa_demangle prints it. Nothing for a name that is not mangled, or would grow past 32 kB.
[[nodiscard]] std::optional<std::string> demangle(std::string_view symbol);

// For a person: demangled and shortened (`std::string`, no default template arguments). Any other name is itself.
[[nodiscard]] std::string readable(std::string_view symbol);

}  // namespace symdoctor::names
