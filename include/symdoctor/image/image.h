#pragma once

// A container image, as `docker save`, `podman save`, skopeo and `docker export` write it, read with no engine.

#include <memory>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/files/file_system.h"
#include "symdoctor/model/environment.h"

namespace symdoctor::image {

// How the image is started. An exported container has none of it.
struct Config {
  Environment environment;
  std::string cwd;
  std::vector<std::string> command;  // Entrypoint, then Cmd.
};

struct Image {
  std::shared_ptr<const files::FileSystem> files;
  Config config;
};

// Whether this file or folder is meant as one: by its name, its first bytes or its layout.
[[nodiscard]] bool is_image(const files::FileSystem& files, const std::string& path);

// `path` is of this machine. What is compressed is unpacked into a nameless file in `spool_folder`.
[[nodiscard]] Result<Image> open_image(const std::string& path, const std::string& spool_folder);

}  // namespace symdoctor::image
