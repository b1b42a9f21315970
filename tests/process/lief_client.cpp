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

TEST_CASE("a damaged file is an answer or an error, and never our crash") {
  testing::Scratch scratch;
  scratch.library("x.so", "int f(void) { return 1; }");
  const std::string whole = scratch.read("x.so");
  CHECK(contains(built_lief().edit("not ELF", {}).error().message, "cannot read it"));

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same damage on each run.
  for (int round = 0; round < 20; ++round) {
    std::string damaged = whole;
    for (int hit = 0; hit < 20; ++hit) {
      damaged[hit % 2 == 0 ? 16 + random() % 600 : damaged.size() - 1 - random() % 1500] = static_cast<char>(random());
    }
    const auto edited = built_lief().edit(damaged, {{.kind = Patch::Kind::add_needed, .value = "a.so"}});
    CHECK((edited || edited.error().message.starts_with("symdoctor-lief ")));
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
