#include "support/catch.h"
#include "support/shell.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/model/report.h"

namespace symdoctor {
namespace {

Finding missing(const std::string& object, const std::vector<std::string>& symbols) {
  Finding finding{.objects = {{object, Package{.name = "My_Ext"}}}};
  for (const std::string& symbol : symbols) {
    finding.misses.push_back({.kind = MissKind::symbol, .object = object, .symbol = symbol});
  }
  return finding;
}

TEST_CASE("a fingerprint survives another prefix, Python, order and rule") {
  const std::string print = fingerprint(missing("/a/_C.cpython-310-x86_64-linux-gnu.so", {"f", "g"}));
  Finding elsewhere = missing("/b/_C.abi3.so", {"g", "f"});
  elsewhere.rule = "better/rule";
  elsewhere.cause = Cause::shadowed;
  elsewhere.objects.front().package = Package{.manager = Manager::conda, .name = "my-ext", .version = "2"};
  CHECK(fingerprint(elsewhere) == print);
  CHECK(fingerprint(missing("/a/_C.so", {"f", "h"})) != print);
  CHECK(fingerprint(missing("/a/_D.so", {"f", "g"})) != print);
  // Users keep these in their baselines.
  CHECK(print == "546189a1fbb71169");
}

TEST_CASE("with nothing missing, the cause makes the fingerprint") {
  CHECK(fingerprint({.cause = Cause::fragile_path}) != fingerprint({.cause = Cause::duplicate_runtime}));
}

TEST_CASE("the worst finding comes first, and among equals the root") {
  std::vector<Finding> findings = {{.rule = "d", .cause = Cause::bad_file, .severity = Severity::note},
                                   {.rule = "b", .cause = Cause::unexplained},
                                   {.rule = "c", .cause = Cause::unexplained},
                                   {.rule = "a", .cause = Cause::shadowed}};
  rank(findings);
  CHECK(findings[0].rule + findings[1].rule + findings[2].rule + findings[3].rule == "abcd");
}

TEST_CASE("a report has the verdict of its worst target") {
  CHECK(verdict_of({.targets = {{.verdict = Verdict::fails_later}, {.verdict = Verdict::unknown}}}) ==
        Verdict::fails_later);
  CHECK(verdict_of({.findings = {{.severity = Severity::warning}}}) == Verdict::loads);
  CHECK(verdict_of({.findings = {{.severity = Severity::error}}}) == Verdict::fails);
}

TEST_CASE("every cause is read back from its name") {
#define SYMDOCTOR_CHECK(id, ...) CHECK(cause_named(name_of(Cause::id)) == Cause::id);
  SYMDOCTOR_CAUSES(SYMDOCTOR_CHECK, SYMDOCTOR_CHECK)
#undef SYMDOCTOR_CHECK
  CHECK(general_rule(Cause::string_abi) == "general/string-abi");
  CHECK_FALSE(cause_named("string_abi"));
}

TEST_CASE("package names compare in their normal form") {
  CHECK(normal_package_name("Ruamel._-YAML") == "ruamel-yaml");
  CHECK(describe({.manager = Manager::conda, .name = "mkl", .version = "2024.1.0"}) == "mkl 2024.1.0, conda");
}

TEST_CASE("the shell makes the same change to the environment as we do") {
  const EnvironmentChange change = {{"KEPT", "it's $HOME:/a b"}, {"GONE", std::nullopt}};
  CHECK(changed({{"GONE", "1"}}, change) == Environment{{"KEPT", "it's $HOME:/a b"}});
  CHECK(testing::output_of("GONE=1 sh -c " +
                           shell_word(shell_command_for(change) + "; printenv KEPT; echo ${GONE-unset}")) ==
        "it's $HOME:/a b\nunset\n");
}

}  // namespace
}  // namespace symdoctor
