#pragma once

#include <compare>
#include <string_view>

namespace symdoctor {

// The order of pip and conda versions: 2.1.0rc1 < 2.1 = 2.1.0 = 2.1.0+cu121 < 2.1.0.post1.
[[nodiscard]] std::strong_ordering compare_versions(std::string_view a, std::string_view b);

// Whether a version meets a constraint as pip or conda writes it: `>=2.1,<2.2`, `==2.1.*`, `~=2.1`, `2.1.*`, `1.2|1.3`.
// An empty constraint is always met.
[[nodiscard]] bool satisfies(std::string_view version, std::string_view constraint);

// GLIBCXX_3.4.30 is number "3.4.30" of the series "GLIBCXX_". A name such as GLIBC_PRIVATE has no number.
struct SymbolVersion {
  std::string_view series;
  std::string_view number;
};

[[nodiscard]] SymbolVersion split_symbol_version(std::string_view name);
// The order of symbol versions and of library file names: runs of digits compare as numbers.
[[nodiscard]] bool numbers_less(std::string_view a, std::string_view b);

}  // namespace symdoctor
