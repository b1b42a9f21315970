#pragma once

// Which libraries may be brought in to cure a fault. That every symbol binds is not enough.

#include <string>

#include "context.h"

namespace symdoctor::diagnosis {

// Whether a real path lies in the target's Python environment, or in the conda environment of the needer.
[[nodiscard]] bool is_in_environment(const LoadContext& context, ObjectId needer, const std::string& path);

// Whether the needer may get this copy of a library that it asks for. It may not get one of another series, such as
// CUDA 13's NCCL in a CUDA 12 process, nor one from outside an environment that has its own.
[[nodiscard]] bool may_stand_in(const LoadContext& context, ObjectId needer, const std::string& path);

// Whether a library that nobody asks for would be a second copy of what the process has: of its interpreter, of a
// runtime, or of a library in another major release.
[[nodiscard]] bool is_second_copy(const LoadContext& context, const std::string& path, const elf::File& file);

}  // namespace symdoctor::diagnosis
