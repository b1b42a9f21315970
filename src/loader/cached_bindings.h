#pragma once

// For most references it matters only that some file in scope defines the symbol, and not which. A scan, or a trial of
// fixes, loads the same files many times over. So we note once where each symbol was found, and later look only at
// whether that file is in scope again.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scope.h"

namespace symdoctor::loader {

struct Want {
  elf::Reference reference;
  std::optional<std::uint32_t> supplier;  // An index into Supply::suppliers.
  bool names_a_library = false;           // Through its version.
};

struct CachedBindings {
  std::vector<Want> wants;  // The references that can fail or that claim storage, in the loader's order.
  std::vector<const elf::File*> suppliers;
};

// The references of a file, in the order in which this loader meets them.
[[nodiscard]] std::vector<elf::Reference> references_of(const Runtime& runtime, const elf::File& file);

// Whether a reference stays within its file, with no lookup.
[[nodiscard]] bool is_own(const Runtime& runtime, const elf::Symbol& symbol);

// One for each of `objects`. What is not yet known is sought in `scope`.
[[nodiscard]] std::vector<const CachedBindings*> supplies_of(const LinkMap& map, std::span<const ObjectId> objects,
                                                             const LookupScope& scope);

}  // namespace symdoctor::loader
