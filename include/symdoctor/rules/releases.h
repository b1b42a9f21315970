#pragma once

// Which release of a companion goes with a version of its base: by the atlas, and by `[table.pins]`.

#include <optional>
#include <string>
#include <string_view>

#include "symdoctor/atlas/atlas.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

[[nodiscard]] bool fits_base(const RuleSet& rules, const atlas::Release& release, std::string_view base_version);

// The newest that fits. Where the version has no local label, one for the CUDA of PyPI's build of the base comes first.
[[nodiscard]] std::optional<std::string> fitting_version(const RuleSet& rules, std::string_view companion,
                                                         std::string_view base_version);

}  // namespace symdoctor::rules
