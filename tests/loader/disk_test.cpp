#include "symdoctor/loader/disk.h"

#include <filesystem>

#include "support/catch.h"
#include "support/random_paths.h"
#include "support/scratch.h"

namespace symdoctor::loader {
namespace {

TEST_CASE("a disk answers as the kernel does, whatever it has remembered") {
  testing::Scratch scratch;
  // Deep enough that no path leaves the scratch folder.
  const std::string top = "1/2/3/4/5/";
  for (const char* name : {"file", "a/file", "a/a/file"}) {
    scratch.write(top + name, name);
  }
  scratch.link(top + "deep", "a/a");
  scratch.link(top + "a/up", "..");
  scratch.link(top + "a/deep", "file");
  scratch.link(top + "a/a/up", "gone");
  const Disk disk(files::real_file_system());
  bool is_listed_first = false;
  SECTION("by its own calls") {}
  SECTION("from listings") {
    is_listed_first = true;
  }
  int files_read = 0;
  for (const std::string& tail : testing::random_paths({"a", "a", "file", "deep", "up", "..", "..", ".", ""})) {
    const std::string path = scratch.path(top + "." + tail);
    CAPTURE(tail, is_listed_first);
    std::error_code error;
    REQUIRE(disk.is_folder(path) == std::filesystem::is_directory(path, error));
    const std::string real = std::filesystem::canonical(path, error);
    REQUIRE(disk.real_path(path) == (error ? path : real));
    const auto contents = disk.files().read(path);
    const auto image = disk.image(path);
    REQUIRE(image.has_value() == contents.has_value());
    REQUIRE((contents ? (*image)->contents.bytes == contents->bytes : image.error() == contents.error()));
    files_read += contents ? 1 : 0;
    REQUIRE((!is_listed_first || disk.list(path).has_value() == disk.is_folder(path)));
  }
  CHECK(files_read > 100);
}

}  // namespace
}  // namespace symdoctor::loader
