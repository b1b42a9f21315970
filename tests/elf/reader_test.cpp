#include <elf.h>

#include <random>
#include <string>
#include <vector>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/elf/file.h"
#include "symdoctor/elf/sections.h"

using namespace symdoctor;

namespace {

std::string sample_library(const std::string& hash_style) {
  testing::Scratch scratch;
  const std::string script = scratch.write("versions", "V1 { global: first; local: *; }; V2 { global: second; } V1;");
  scratch.library("liba.so", "int getpid(void); int first(void) { return getpid(); } int second(void) { return 2; }",
                  "-s -Wl,-soname,liba.so.1,--enable-new-dtags,-rpath,/opt/a,-z,noseparate-code,--hash-style=" +
                      hash_style + ",--version-script=" + script);
  return scratch.read("liba.so");
}

// Asks for everything, on a copy of exactly this size so that a sanitizer sees any read past the end.
bool read_whole(const std::string& contents) {
  const std::vector<char> copy(contents.begin(), contents.end());
  const Bytes bytes(copy.data(), copy.size());
  const bool is_named = !elf::identify(bytes).empty();
  const auto file = elf::parse(bytes);
  if (file) {
    for (const auto& symbols :
         {elf::exported_symbols(*file), elf::imported_symbols(*file), elf::undefined_symbols(*file)}) {
      for (const elf::Symbol& symbol : symbols) {
        REQUIRE(symbol.name.size() + elf::version_of(*file, symbol).name.size() <= 2 * bytes.size());
        const std::size_t namesakes = file->symbols.named(elf::Key(symbol.name)).size();
        REQUIRE(namesakes <= bytes.size());
      }
    }
  }
  REQUIRE(is_named);
  return file.has_value();
}

}  // namespace

TEST_CASE("a library is read through either hash table, with no section table") {
  for (const char* style : {"gnu", "sysv"}) {
    std::string bytes = sample_library(style);
    bytes.replace(offsetof(Elf64_Ehdr, e_shoff), 8, 8, '\0');
    bytes.replace(offsetof(Elf64_Ehdr, e_shnum), 4, 4, '\0');
    const auto file = elf::parse(bytes);
    REQUIRE(file);
    CHECK(file->soname == "liba.so.1");
    CHECK(file->links.runpath == "/opt/a");
    CHECK(file->links.needs.at(0).name == "libc.so.6");
    CHECK(elf::version_of(*file, file->symbols.named(elf::Key("second")).at(0)).name == "V2");
    CHECK(elf::exports(*file, "first"));
    CHECK_FALSE(elf::exports(*file, "getpid"));
    CHECK_FALSE(elf::exports(*file, "third"));
  }
}

TEST_CASE("a file is refused at every length that cuts into a segment, and at no other") {
  const std::string whole = sample_library("gnu");
  const std::uint64_t loaded = elf::parse(whole)->loaded_size;
  for (std::size_t length = 0; length <= whole.size(); ++length) {
    CAPTURE(length);
    REQUIRE(read_whole(whole.substr(0, length)) == (length >= loaded));
  }
}

TEST_CASE("damaged tables end in an answer, never in a crash or a loop") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run.
  int refused = 0;
  for (const char* style : {"gnu", "sysv"}) {
    const std::string whole = sample_library(style);
    for (int round = 0; round < 3000; ++round) {
      std::string damaged = whole;
      for (int bytes = 0; bytes < 6; ++bytes) {
        damaged[random() % damaged.size()] = static_cast<char>(random() % 2 == 0 ? random() : random() % 8);
      }
      refused += read_whole(damaged) ? 0 : 1;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 6000);
}

TEST_CASE("the sections show what the loader does not see") {
  testing::Scratch scratch;
  const char* source = R"(
    __attribute__((visibility("hidden"))) int concealed(void) { return 1; }
    __attribute__((used)) static int own(void) { return 2; }
    int elsewhere(void);
    int offered(void) { return elsewhere(); })";
  scratch.library("full.so", source);
  const std::string full = scratch.read("full.so");
  const std::map<std::string_view, bool> expected = {{"concealed", false}, {"offered", true}, {"own", false}};
  CHECK(elf::defined_in_symtab(full, {"own", "concealed", "offered", "elsewhere", "none"}) == expected);
  CHECK(elf::section_named(full, ".comment").find("GCC") != Bytes::npos);
  CHECK(elf::section_named(full.substr(0, full.size() - 1), ".comment").empty());

  scratch.library("stripped.so", source, "-s");
  CHECK(elf::defined_in_symtab(scratch.read("stripped.so"), {"own"}).empty());
}
