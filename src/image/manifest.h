#pragma once

// The formats are those of https://github.com/opencontainers/image-spec and https://github.com/moby/docker-image-spec.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/image/image.h"

namespace symdoctor::image {

struct Manifest {
  std::vector<std::vector<std::string>> layers;  // The lowest first, each by the names that it may have.
  Config config;
};

// The text of a file in the archive, by its relative name.
using TextReader = std::function<std::optional<std::string>(const std::string& name)>;

// Nothing for an archive that describes no image. `machine` is as Go spells it, for an index of several.
[[nodiscard]] Result<std::optional<Manifest>> read_manifest(const TextReader& text_of, std::string_view machine);

}  // namespace symdoctor::image
