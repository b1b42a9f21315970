#pragma once

#include <optional>
#include <string>

#include "symdoctor/loader/launch.h"

namespace symdoctor::python {

[[nodiscard]] bool is_pyenv_shim(const files::FileSystem& files, const std::string& path);

// The program that one of pyenv's shims would start. Nothing for any other file, or when no chosen version has it.
[[nodiscard]] std::optional<std::string> behind_shim(const loader::Launch& launch, const std::string& path);

}  // namespace symdoctor::python
