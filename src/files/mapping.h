#pragma once

#include <cstddef>
#include <memory>

namespace symdoctor::files {

// The start of a file's read-only mapping, which lasts as long as any copy of this. Null, with errno set, on failure.
[[nodiscard]] std::shared_ptr<const void> map_file(int descriptor, std::size_t size);

}  // namespace symdoctor::files
