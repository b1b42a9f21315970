#pragma once

#include <string>

#include "file_lists.h"

namespace symdoctor::packages {

// Fills in what a dist-info or an egg-info says of its distribution. What a damaged one does not say is left as it is.
void read_python_metadata(const files::FileSystem& files, const std::string& record, Package& package, Damage& damage);

// METADATA, PKG-INFO, or the egg-info itself where distutils wrote it as one file.
[[nodiscard]] std::string metadata_file_of(const files::FileSystem& files, const std::string& record);

}  // namespace symdoctor::packages
