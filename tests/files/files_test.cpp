#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "support/catch.h"
#include "support/random_paths.h"
#include "support/scratch.h"
#include "symdoctor/files/file_system.h"

namespace symdoctor::files {
namespace {

using Paths = std::vector<std::string>;

TEST_CASE("a file is read whole, whatever its size") {
  testing::Scratch scratch;
  for (const std::size_t size : {0, 1, 65536, 65537}) {
    const std::string bytes(size, 'x');
    CHECK(real_file_system()->read(scratch.write("file", bytes)).value().bytes == bytes);
  }
  CHECK(real_file_system()->read("/proc/self/status").value().bytes.starts_with("Name:"));
}

TEST_CASE("what is no plain file is refused without waiting") {
  testing::Scratch scratch;
  REQUIRE(mkfifo(scratch.path("fifo").c_str(), 0600) == 0);
  scratch.link("loop", "loop");
  for (const auto& files : {rooted_file_system(real_file_system(), scratch.root()), real_file_system()}) {
    const std::string root = files->is_folder(scratch.root()) ? scratch.root() : "";
    CHECK(files->read(root + "/fifo").error() == std::errc::no_such_device);
    CHECK(files->list(root + "/fifo").error() == std::errc::not_a_directory);
    CHECK(files->read(root + "/").error() == std::errc::is_a_directory);
    CHECK(files->read(root + "/loop").error() == std::errc::too_many_symbolic_link_levels);
    CHECK(files->read(root + "/absent").error() == std::errc::no_such_file_or_directory);
  }
}

TEST_CASE("a real path is the one that realpath gives") {
  testing::Scratch scratch;
  scratch.write("a/a/file", "");
  scratch.write("file", "");
  scratch.link("deep", "a/a");
  scratch.link("a/up", "..");
  scratch.link("a/deep", scratch.path("a/a/file"));
  scratch.link("up", "file/");
  for (const std::string& tail : testing::random_paths({"a", "a", "file", "deep", "up", ".", "..", ""})) {
    const std::string path = scratch.root() + tail;
    const std::unique_ptr<char, void (*)(void*)> expected(realpath(path.c_str(), nullptr), free);
    const auto error = static_cast<std::errc>(errno);
    CAPTURE(tail);
    REQUIRE((real_file_system()->real_path(path) ==
             (expected ? Outcome<std::string>(expected.get()) : tl::unexpected(error))));
  }
}

TEST_CASE("no path leads out of a root") {
  testing::Scratch scratch;
  scratch.write("file", "outside");
  scratch.link("link", "outside");
  scratch.write("root/file", "inside");
  scratch.link("root/a/up", "../../..");
  scratch.link("root/up", "..");
  scratch.link("root/top", "/");
  scratch.link("root/host", scratch.root());
  const auto files = rooted_file_system(real_file_system(), scratch.path("root"));
  int reached = 0;
  for (const std::string& path : testing::random_paths({"a", "up", "top", "host", "..", "..", "."})) {
    CAPTURE(path);
    const Outcome<Contents> contents = files->read(path + "/file");
    REQUIRE((!contents || contents->bytes == "inside"));
    REQUIRE_FALSE(files->read_link(path + "/link"));
    REQUIRE(files->find(path, "l*").empty());
    reached += contents ? 1 : 0;
  }
  CHECK(reached > 500);
}

TEST_CASE("a glob finds sorted paths that exist") {
  testing::Scratch scratch;
  const Paths both = {scratch.write("cuda-11/lib/libz.so", ""), scratch.write("cuda-12/lib/libz.so", "")};
  scratch.link("cuda-13/lib/libz.so", "gone");
  CHECK(real_file_system()->find(scratch.root(), "cuda-*/lib/libz.so") == both);
  CHECK(real_file_system()->find(scratch.root(), "*.so").empty());
}

}  // namespace
}  // namespace symdoctor::files
