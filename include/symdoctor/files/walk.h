#pragma once

#include <functional>
#include <string>

#include "symdoctor/files/file_system.h"

namespace symdoctor::files {

// Follows a path part by part as the kernel does. `read_link` is only ever asked about paths whose folders are real.
[[nodiscard]] Outcome<std::string> walk(const std::string& path,
                                        const std::function<Outcome<std::string>(const std::string&)>& read_link);

}  // namespace symdoctor::files
