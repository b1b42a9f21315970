#include "symdoctor/process/child.h"

#include <sys/stat.h>

#include <csignal>

#include "support/catch.h"
#include "support/scratch.h"
#include "symdoctor/base/text.h"
#include "symdoctor/process/lief.h"

using namespace symdoctor;
using namespace symdoctor::process;

namespace {

Child shell(const std::string& script) {
  return {.arguments = {"/bin/sh", "-c", script}, .environment = {{"PATH", "/usr/bin:/bin"}}};
}

}  // namespace

TEST_CASE("a child gets the given environment and no other") {
  CHECK(run_captured({.arguments = {"/usr/bin/env"}, .environment = {{"A", "b c"}}}).value().output == "A=b c\n");
}

TEST_CASE("both streams and the status come back") {
  Child child = shell("pwd; echo oops >&2; exit 3");
  child.cwd = "/";
  const Ending ending = run_captured(child).value();
  CHECK(ending.output == "/\n");
  CHECK(ending.errors == "oops\n");
  CHECK(describe(ending) == "exited with status 3");
}

TEST_CASE("input larger than any buffer flows while the output does") {
  const std::string large(3'000'000, 'x');
  Child child = shell("cat");
  child.input = {large, "", "end"};
  CHECK(run_captured(child).value().output == large + "end");

  child.output_limit = 10;
  const Ending cut = run_captured(child).value();
  CHECK(cut.output.size() == 10);
  CHECK(cut.is_output_cut);

  child.arguments.back() = "kill -KILL $$";
  const Ending deaf = run_captured(child).value();
  CHECK(deaf.kind == Ending::Kind::signalled);
  CHECK(deaf.number == SIGKILL);
}

TEST_CASE("a child that hangs is ended, whatever it does with its streams") {
  for (const char* script : {"exec sleep 100", "exec sleep 100 >&- 2>&-", "exec yes"}) {
    Child child = shell(script);
    child.time_limit = std::chrono::milliseconds(100);
    CHECK(run_captured(child).value().kind == Ending::Kind::timed_out);
  }
}

TEST_CASE("a program that cannot start is an error") {
  CHECK(run_captured({.arguments = {"/no/such"}}).error().message ==
        "cannot start /no/such: No such file or directory");
}

TEST_CASE("an absent symdoctor-lief is told from one that crashes") {
  testing::Scratch scratch;
  CHECK(Lief(scratch.path("none")).edit("bytes", {}).error().message ==
        "symdoctor-lief is not installed beside symdoctor");

  const std::string program = scratch.write("crashes", "#!/bin/sh\nkill -KILL $$\n");
  chmod(program.c_str(), 0700);
  CHECK(contains(Lief(program).edit("bytes", {}).error().message, "killed by signal 9"));
}
