#pragma once

// For the files that add a command's own fields to the document.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/report/results.h"

namespace symdoctor::report {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json or_null(std::string_view bytes);

[[nodiscard]] Json json_of(const std::optional<Package>& package);
[[nodiscard]] Json json_of(const OwnedFile& file);
// {kind, object, symbol, version, library}
[[nodiscard]] Json json_of(const Miss& miss);
[[nodiscard]] Json json_of(const EnvironmentChange& change);
[[nodiscard]] Json json_of(const std::vector<PackageMove>& moves);
[[nodiscard]] Json json_of(const Fix& fix);
[[nodiscard]] Json json_of(const Finding& finding);
// With schema_version, verdict, launch, assumptions, targets and findings.
[[nodiscard]] Json json_of(const Report& report);
// {name, version, demangled}
[[nodiscard]] Json json_of_symbol(std::string_view name, std::string_view version);

// An object with schema_version alone.
[[nodiscard]] Json json_document();
// Strings are raw bytes until here. One that is not UTF-8 gets the escapes of base/escape.h.
[[nodiscard]] std::string dump(Json document);

}  // namespace symdoctor::report
