#include "symdoctor/journal/journal.h"

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/text.h"

using namespace symdoctor;
using namespace symdoctor::journal;

namespace {

Entry edit_of(const std::string& path) {
  return {.time = "2026-01-02T03:04:05Z",
          .target = "torch",
          .fix = "set-runpath",
          .summary = "add a folder",
          .changes = {{FileEdit::Kind::replace, path, digest_of("old"), digest_of("new")}}};
}

}  // namespace

TEST_CASE("an entry keeps every byte of its names") {
  testing::Scratch scratch;
  const std::string home = scratch.path("env/symdoctor");
  const std::string odd = "caf\xe9 \\x41 \\\\ \"'$\n##[";
  Entry entry = edit_of(scratch.path("env/" + odd));
  entry.changes.push_back({.kind = FileEdit::Kind::link, .path = "/elsewhere/" + odd, .after = digest_of("x")});
  entry.folders = {scratch.path("env/etc")};
  entry.activation = {{.variable = "LD_LIBRARY_PATH", .drop = {odd}, .prepend = {"/a", "/b"}}};
  scratch.write("env/symdoctor/journal/10.json", serialize(entry, home));
  scratch.write("env/symdoctor/journal/9.json", serialize(edit_of("/other"), home));
  scratch.write("env/symdoctor/journal/9.json~", "an editor's leftover");

  const auto entries = read_entries(*files::real_file_system(), home);
  REQUIRE(entries);
  REQUIRE(entries->size() == 2);
  const Entry& read = entries->back();
  CHECK(read.id == 10);
  REQUIRE(read.changes.size() == 2);
  CHECK(read.changes[0].path == entry.changes[0].path);
  CHECK(read.changes[0].before == digest_of("old"));
  CHECK(read.changes[1].path == entry.changes[1].path);
  CHECK(read.changes[1].kind == FileEdit::Kind::link);
  CHECK(read.folders == entry.folders);
  CHECK(read.activation == entry.activation);
}

TEST_CASE("our own edit is known by its path and its bytes, also in a copy of the environment") {
  testing::Scratch scratch;
  const auto disk = files::real_file_system();
  scratch.write("copy/symdoctor/journal/1.json", serialize(edit_of("/env/lib/libx.so"), "/env/symdoctor"));

  CHECK(is_own_edit(*disk, scratch.path("copy/lib/libx.so"), "new"));
  CHECK(is_own_edit(*files::rooted_file_system(disk, scratch.root()), "/copy/lib/libx.so", "new"));
  CHECK_FALSE(is_own_edit(*disk, scratch.path("copy/lib/libx.so"), "old"));
  CHECK_FALSE(is_own_edit(*disk, scratch.path("copy/lib/liby.so"), "new"));
}

TEST_CASE("an edit outside any environment is in the user's journal") {
  testing::Scratch scratch;
  const Environment environment{{"HOME", scratch.path("home")}};
  scratch.write("home/.local/state/symdoctor/journal/1.json", serialize(edit_of("/opt/x"), user_home(environment)));
  CHECK(is_own_edit(*files::real_file_system(), "/opt/x", "new", environment));
  CHECK_FALSE(is_own_edit(*files::real_file_system(), "/opt/x", "new"));
}

TEST_CASE("a damaged entry is known by its id alone") {
  testing::Scratch scratch;
  const std::string home = scratch.path("symdoctor");
  const std::string whole = serialize(edit_of("/lib/x"), home);
  std::vector<std::string> damaged{replace_all(whole, "/lib/x", "../x"), replace_all(whole, "replace", "burn"),
                                   replace_all(whole, "changes", "other"), std::string(100000, '[')};
  for (std::size_t length = 0; length + 1 < whole.size(); ++length) {
    damaged.push_back(whole.substr(0, length));
  }
  for (const std::string& text : damaged) {
    scratch.write("symdoctor/journal/1.json", text);
    const auto entries = read_entries(*files::real_file_system(), home);
    REQUIRE(entries);
    REQUIRE(entries->size() == 1);
    CHECK((entries->front().id == 1 && entries->front().changes.empty() && !entries->front().damage.empty()));
  }
}
