#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace symdoctor {

// The order of pip and conda versions: 2.1.0rc1 < 2.1 = 2.1.0 = 2.1.0+cu121 < 2.1.0.post1.
[[nodiscard]] std::strong_ordering compare_versions(std::string_view a, std::string_view b);

// Whether a version meets a constraint as pip or conda writes it: `>=2.1,<2.2`, `==2.1.*`, `~=2.1`, `2.1.*`, `1.2|1.3`.
// An empty constraint is always met.
[[nodiscard]] bool satisfies(std::string_view version, std::string_view constraint);

// The same by PEP 440 alone, where `<2.6` leaves out 2.6.0a0 and `>2.6` leaves out 2.6.post1.
[[nodiscard]] bool satisfies_pep440(std::string_view version, std::string_view constraint);

// The first numbers of a version: "2.5" of 2.5.1+cu124, for a count of 2.
[[nodiscard]] std::string release_of(std::string_view version, std::size_t count = SIZE_MAX);

// GLIBCXX_3.4.30 is number "3.4.30" of the series "GLIBCXX_". A name such as GLIBC_PRIVATE has no number.
struct SymbolVersion {
  std::string_view series;
  std::string_view number;
};

[[nodiscard]] SymbolVersion split_symbol_version(std::string_view name);
// The order of symbol versions and of library file names: runs of digits compare as numbers.
[[nodiscard]] bool numbers_less(std::string_view a, std::string_view b);

}  // namespace symdoctor
