#include <dlfcn.h>
#include <elf.h>

#include <limits>
#include <random>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/lief.h"

using namespace symdoctor;
using namespace symdoctor::process;

namespace {

Lief built_lief() {
  return Lief(SYMDOCTOR_LIEF);
}

std::int64_t call(const std::string& library, const std::string& function) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  INFO((handle == nullptr ? dlerror() : ""));
  REQUIRE(handle != nullptr);
  void* address = dlsym(handle, function.c_str());
  REQUIRE(address != nullptr);
  const std::int64_t value = reinterpret_cast<std::int64_t (*)()>(address)();
  dlclose(handle);
  return value;
}

}  // namespace

TEST_CASE("an inspection sees what the loader does not") {
  testing::Scratch scratch;
  const char* source = R"(
    __attribute__((visibility("hidden"))) int concealed(void) { return 1; }
    __attribute__((used)) static int own(void) { return 2; }
    int elsewhere(void);
    int offered(void) { return elsewhere(); })";
  scratch.library("full.so", source, "-Wl,--build-id=0x0123abcd");
  const Inspection full =
      built_lief().inspect(scratch.read("full.so"), {"concealed", "own", "offered", "elsewhere", "none"}).value();
  CHECK(full.has_symbol_table);
  CHECK(full.symbols.size() == 3);
  CHECK(full.symbols.at("concealed") != Exposure::exported);
  CHECK(full.symbols.at("own") == Exposure::local);
  CHECK(full.symbols.at("offered") == Exposure::exported);
  CHECK(full.build_id == "0123abcd");
  CHECK(contains(join(full.compilers, " "), "GCC"));

  scratch.library("stripped.so", source, "-s");
  const Inspection stripped = built_lief().inspect(scratch.read("stripped.so"), {"own"}).value();
  CHECK_FALSE(stripped.has_symbol_table);
  CHECK(stripped.symbols.empty());
}

TEST_CASE("a damaged file is an answer or an error, and never our crash") {
  testing::Scratch scratch;
  scratch.library("x.so", "int f(void) { return 1; }");
  const std::string whole = scratch.read("x.so");
  CHECK(contains(built_lief().inspect("not ELF", {}).error().message, "cannot read it"));

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same damage on each run.
  for (int round = 0; round < 20; ++round) {
    std::string damaged = whole;
    for (int hit = 0; hit < 20; ++hit) {
      damaged[hit % 2 == 0 ? 16 + random() % 600 : damaged.size() - 1 - random() % 1500] = static_cast<char>(random());
    }
    const auto inspection = built_lief().inspect(damaged, {"f"});
    CHECK((inspection || inspection.error().message.starts_with("symdoctor-lief ")));
  }
}

TEST_CASE("the functions of a stub return their values") {
  testing::Scratch scratch;
  scratch.library("native.so", "");
  const std::uint16_t machine = read_at<Elf64_Ehdr>(scratch.read("native.so"), 0).value().e_machine;
  for (const int count : {0, 1, 300}) {
    std::map<std::string, std::int64_t> functions{{"lowest", std::numeric_limits<std::int64_t>::min()}};
    for (int i = 0; i < count; ++i) {
      functions["function_" + std::to_string(i)] = i - 1;
    }
    const std::string path =
        scratch.write(std::to_string(count) + ".so", built_lief().stub(machine, "libstub.so", functions).value());
    for (const auto& [name, value] : functions) {
      CHECK(call(path, name) == value);
    }
  }
  CHECK(contains(built_lief().stub(EM_PPC64, "x.so", {{"f", 0}}).error().message, "no stub template"));
}

TEST_CASE("an added need comes after the others, and is found by the new search path") {
  testing::Scratch scratch;
  scratch.library("deps/libfirst.so", "long both(void) { return 1; }");
  scratch.library("deps/libadded.so", "long both(void) { return 2; } long only(void) { return 10; }");
  scratch.library("x.so", "long both(void), only(void); long sum(void) { return both() + only(); }",
                  "-Wl,--no-as-needed,-rpath,/stale -L" + scratch.path("deps") + " -lfirst");
  for (const Patch::Kind kind : {Patch::Kind::set_runpath, Patch::Kind::set_rpath}) {
    const auto edited = built_lief().edit(
        scratch.read("x.so"),
        {{.kind = Patch::Kind::add_needed, .value = "libadded.so"}, {.kind = kind, .value = "$ORIGIN/deps"}});
    CHECK(call(scratch.write("edited.so", edited.value()), "sum") == 11);
  }
}
