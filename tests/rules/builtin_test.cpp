#include <set>

#include <fstream>
#include "../../src/rules/knowledge.h"
#include "support/catch.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/catalog.h"

using namespace symdoctor;
using namespace symdoctor::rules;

namespace {

// The built-in files read as a user's are: whole, and with every check.
const RuleSet& checked_in_full() {
  static const Result<RuleSet> rules = [] {
    std::vector<RuleFile> files;
    for (const TomlNode& file : builtin_files()) {
      std::ifstream stream(fmt::format("{}/src/rules/builtin/{}", SYMDOCTOR_SOURCE_DIR, file.key));
      files.push_back({std::string(file.key), {std::istreambuf_iterator<char>(stream), {}}});
    }
    return RuleSet::with(files);
  }();
  INFO((rules ? "" : rules.error().message));
  REQUIRE(rules);
  return *rules;
}

std::string digest(const std::optional<Advice>& advice) {
  std::string text = advice ? advice->rule + advice->title + advice->explanation : "";
  for (const Fix& fix : advice ? advice->fixes : std::vector<Fix>()) {
    text += fix.summary + packages::command_of(fix);
  }
  return text;
}

}  // namespace

TEST_CASE("every example of a built-in rule holds, against all the rules") {
  const ExampleResults results = run_examples(checked_in_full());
  CHECK(results.examples > results.rules);
  for (const std::string& fault : results.faults) {
    FAIL_CHECK(fault);
  }
}

TEST_CASE("the index that the build makes gives the same answers as the files") {
  const RuleSet on_demand;
  for (const Rule* rule : checked_in_full().knowledge().rules()) {
    for (const Example& example : rule->examples) {
      INFO(rule->id);
      CHECK(digest(advise(on_demand, example.facts)) == digest(advise(checked_in_full(), example.facts)));
    }
  }
}

TEST_CASE("no id or shared name is defined twice") {
  std::set<std::string> names;
  const auto add = [&](const std::string& name) {
    INFO(name);
    CHECK(names.insert(name).second);
  };
  for (const Definitions* file : checked_in_full().knowledge().under("")) {
    for (const Rule& rule : file->rules) {
      add(rule.id);
    }
    for (const auto& [name, rows] : file->tables) {
      add("table." + name);
    }
    for (const auto& [name, phrases] : file->values) {
      add("value." + name);
    }
    for (const auto& [name, plan] : file->fixes) {
      add("fix." + name);
    }
  }
}

TEST_CASE("each built-in rule has a source, a fix, a case that fires and one that stays silent") {
  for (const Rule* rule : checked_in_full().knowledge().rules()) {
    INFO(rule->id);
    CHECK_FALSE(rule->references.empty());
    CHECK_FALSE(rule->fixes.empty());
    CHECK(first_where(rule->examples, [](const Example& example) { return example.matches; }) != nullptr);
    CHECK(first_where(rule->examples, [](const Example& example) { return !example.matches; }) != nullptr);
  }
}

TEST_CASE("built-in answers are short, and written alike") {
  for (const Rule* rule : checked_in_full().knowledge().rules()) {
    for (const Example& example : rule->examples) {
      if (const std::optional<Advice> advice = advise(checked_in_full(), example.facts)) {
        INFO(advice->rule << ": " << advice->title << "\n" << advice->explanation);
        CHECK_FALSE(advice->title.ends_with('.'));
        CHECK(advice->explanation.ends_with('.'));
        CHECK(advice->explanation.size() < 700);
      }
    }
  }
}

TEST_CASE("rules name the library to suspect before any cause is known") {
  const RuleSet rules;
  const auto providers = [&](std::string symbol, std::string version = {}) {
    return join(expected_providers(
                    rules, {.kind = MissKind::symbol, .symbol = std::move(symbol), .version = std::move(version)}),
                " ");
  };
  CHECK(providers("iJIT_NotifyEvent") == "libmkl_core.so*");
  CHECK(providers("_ZN3c105Error4whatEv") == "libc10.so libtorch_cpu.so");
  CHECK(providers("_ZN2at6Tensor5printEv") == "libtorch_cpu.so");
  CHECK(providers("helper", "libcudnn_ops.so.9") == "libcudnn_ops.so.9");
  CHECK(providers("frobnicate").empty());
}

TEST_CASE("libraries that are released together are a family") {
  const RuleSet rules;
  CHECK(family_of(rules, "libcudnn_ops_infer.so.8") == "cuDNN");
  CHECK(family_of(rules, "libcublasLt.so.12") == family_of(rules, "libcublas.so.12"));
  CHECK_FALSE(family_of(rules, "libz.so.1"));
}
