// The input is an archive, and also the text of every document in one.

#include "symdoctor/image/image.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "manifest.h"

namespace symdoctor::fuzzing {

void fuzz(Bytes input) {
  std::ignore = image::read_manifest([&](const std::string& /*name*/) { return std::string(input); }, "amd64");
  const int file = memfd_create("image", 0);
  require(write(file, input.data(), input.size()) == static_cast<ssize_t>(input.size()), "the input is written");
  if (const Result<image::Image> opened = image::open_image("/proc/self/fd/" + std::to_string(file), "/tmp")) {
    for (const std::string& path : opened->files->find("/", "*/*")) {
      const files::Contents contents = opened->files->read_or_empty(path);
      require(contents.bytes.size() <= contents.status.size, "a file has no more than its size");
    }
  } else {
    require_printable_when_escaped(opened.error().message);
  }
  close(file);
}

}  // namespace symdoctor::fuzzing
