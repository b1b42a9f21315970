#pragma once

// What was measured from real packages: which of their releases have a name, and what each was built for.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace symdoctor::atlas {

// A line of atlas/releases.txt.
struct Release {
  std::string_view name;
  std::string_view version;
  std::string_view facts;

  // Empty when it is not known.
  [[nodiscard]] std::string_view fact(std::string_view key) const;
};

// Of a library or a companion package, the oldest first.
[[nodiscard]] std::vector<Release> releases_of(std::string_view name);

// The newest measured patch of this version's minor release.
[[nodiscard]] std::optional<Release> minor_release(std::string_view name, std::string_view version);

// Minor releases, the oldest first.
struct Coverage {
  std::string_view library;
  std::vector<std::string_view> having;
  std::vector<std::string_view> measured;
};

// For a symbol, `@VERSION` or `=SONAME`. Nothing when no measured release of any library has it.
[[nodiscard]] std::optional<Coverage> coverage_of(std::string_view name);

// The releases of a library that have all of these names which any release has. Nothing when none is its own.
[[nodiscard]] std::optional<Coverage> common_coverage(std::string_view library, std::vector<std::string_view> names);

// "2.4", "2.3 to 2.7", "2.7 and later", "1.13, 2.1 to 2.3"
[[nodiscard]] std::string describe(const Coverage& coverage);

}  // namespace symdoctor::atlas
