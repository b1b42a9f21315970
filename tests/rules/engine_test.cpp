#include <fmt/format.h>

#include "support/catch.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/advice.h"

using namespace symdoctor;
using namespace symdoctor::rules;

namespace {

// One rule for the symbols `acme_*`, with more keys and blocks.
RuleSet acme(std::string_view keys, std::string_view blocks = {}) {
  const std::string text = fmt::format(
      "format = 1\n[[rule]]\nid = 'acme/old'\nsummary = 'old acme'\ncauses = ['shadowed', 'provider-too-old']\n{}\n"
      "[[rule.match]]\nsymbol = 'acme_*'\n{}",
      contains(keys, "explanation") ? std::string(keys) : fmt::format("explanation = 'Old.'\n{}", keys), blocks);
  const Result<RuleSet> rules = RuleSet::with({{"acme.toml", text}});
  INFO((rules ? "" : rules.error().message));
  REQUIRE(rules);
  return *rules;
}

Facts missing(std::string symbol) {
  return {.miss = {.kind = MissKind::symbol, .symbol = std::move(symbol)}};
}

Facts seen(const std::vector<Manager>& managers) {
  Facts facts = missing("acme_run");
  facts.is_seen = true;
  facts.cause = Cause::provider_too_old;
  facts.installer_of = [](const Package& package) { return Installer{.manager = package.manager}; };
  for (const Manager manager : managers) {
    facts.installers.push_back({.manager = manager});
  }
  return facts;
}

std::string commands(const RuleSet& rules, const Facts& facts) {
  const std::optional<Advice> advice = advise(rules, facts);
  REQUIRE(advice);
  std::vector<std::string> lines;
  for (const Fix& fix : advice->fixes) {
    CHECK(fix.status != FixStatus::verified);
    lines.push_back(packages::command_of(fix));
  }
  return join(lines, "; ");
}

constexpr std::string_view k_install =
    "[[rule.fix]]\nid = 'newer'\nsummary = 'upgrade'\npip = 'acme>=2'\nconda = 'libacme>=2'\napt = 'libacme2'";

}  // namespace

TEST_CASE("a rule applies only under its causes, and presumes the first") {
  const RuleSet rules = acme("");
  Facts facts = missing("acme_run");
  CHECK(advise(rules, facts)->cause == Cause::shadowed);
  facts.cause = Cause::provider_too_old;
  CHECK(advise(rules, facts)->cause == Cause::provider_too_old);
  facts.cause = Cause::underlinked;
  CHECK_FALSE(advise(rules, facts));

  SECTION("a search that found no better copy rules shadowing out") {
    facts.cause = Cause::unexplained;
    CHECK(advise(rules, facts)->cause == Cause::provider_too_old);
  }
}

TEST_CASE("the outermost scope is read from mangled, cut-off and demangled names") {
  const RuleSet rules = acme("explanation = ['{symbol-scope}']", "[[rule.match]]\nsymbol = '*'");
  const auto scope = [&](std::string symbol) { return advise(rules, missing(std::move(symbol)))->explanation; };
  CHECK(scope("_ZN4acme3runEv") == "acme");
  CHECK(scope("_ZNKR4acme3Job4nameEv") == "acme");
  CHECK(scope("_ZN4acme3Job4na") == "acme");
  CHECK(scope("_ZTVN4acme3JobE") == "acme");
  CHECK(scope("_ZThn16_N4acme3JobD1Ev") == "acme");
  CHECK(scope("_ZNSt6localeD1Ev") == "std");
  CHECK(scope("_ZSt9terminatev") == "std");
  CHECK(scope("float* acme::data<float>(std::string)") == "acme");
  CHECK(scope("_Z3runN4acme3JobE").empty());
  CHECK(scope("_Z5Start").empty());
  CHECK(scope("_ZN99999999999999999999999a").empty());
  CHECK(scope("_Z").empty());
}

TEST_CASE("a sentence whose blank has no value is left out") {
  const RuleSet rules =
      acme("explanation = ['Always.', 'Python {python}.', { when = { python = '>=3.12' }, text = 'New.' }]");
  Facts facts = missing("acme_run");
  CHECK(advise(rules, facts)->explanation == "Always.");
  facts.python = "3.9";
  CHECK(advise(rules, facts)->explanation == "Always. Python 3.9.");
  facts.python = "3.12";
  CHECK(advise(rules, facts)->explanation == "Always. Python 3.12. New.");
}

TEST_CASE("values that refer to each other end, however many there are") {
  std::string values = "[rule.value]\nloop = '{loop}'\nv40 = 'x'\n";
  for (int i = 0; i < 40; ++i) {
    values += fmt::format("v{0} = '{{v{1}}}{{v{1}}}{{v{1}}}{{v{1}}}'\n", i, i + 1);
  }
  const RuleSet rules = acme("explanation = ['{loop}', '{v38}', '{v30}', '{v0}', 'End.']", values);
  CHECK(advise(rules, missing("acme_run"))->explanation == std::string(16, 'x') + " End.");
}

TEST_CASE("a package fix is spelled for the manager that can carry it out") {
  const RuleSet rules = acme("", k_install);
  Facts facts = seen({Manager::conda, Manager::uv, Manager::dpkg});

  SECTION("the owner of the provider") {
    facts.provider_package = Package{.manager = Manager::uv, .name = "acme"};
    CHECK(commands(rules, facts) == "uv pip install 'acme>=2'");
  }
  SECTION("else the first that the fix knows") {
    CHECK(commands(rules, facts) == "conda install 'libacme>=2'");
    CHECK(commands(rules, seen({Manager::rpm, Manager::dpkg})) == "sudo apt install libacme2");
    CHECK(commands(rules, seen({Manager::apk})).empty());
  }
  SECTION("on a machine that was not seen, each one that the text leaves open") {
    Facts unseen = missing("acme_run");
    CHECK(commands(rules, unseen) ==
          "python -m pip install 'acme>=2'; conda install 'libacme>=2'; sudo apt install libacme2");
    unseen.installers = {{.manager = Manager::uv}};
    CHECK(commands(rules, unseen) == "uv pip install 'acme>=2'; sudo apt install libacme2");
  }
}

TEST_CASE("with a good copy installed, only the bad copy's package is worth changing") {
  const RuleSet rules = acme("", k_install);
  Facts facts = seen({Manager::pip});
  facts.cause = Cause::shadowed;
  facts.has_verified_fix = true;
  CHECK(commands(rules, facts).empty());
  facts.provider_package = Package{.manager = Manager::conda, .name = "libacme"};
  CHECK(commands(rules, facts) == "conda install 'libacme>=2'");
}

TEST_CASE("a package that the user built is never replaced") {
  Facts facts = seen({Manager::pip});
  Package own{.name = "acme", .source = "/src/acme", .is_self_built = true};
  facts.installed = [&](std::string_view name) { return name == "acme" ? std::optional(own) : std::nullopt; };
  CHECK(commands(acme("", k_install), facts).empty());

  const RuleSet rebuilds =
      acme("", "[[rule.fix]]\nid = 'again'\nsummary = 'rebuild'\naction = 'rebuild'\npip = 'acme'");
  CHECK(commands(rebuilds, facts).ends_with(" /src/acme"));
  own.is_editable = true;
  CHECK(commands(rebuilds, facts).ends_with(" -e /src/acme"));

  SECTION("nor pulled along as a dependency") {
    facts.provider_package = Package{.name = "plugin", .requirements = {{"acme", "==1.0"}}};
    CHECK(commands(acme("", "[[rule.fix]]\nid = 'p'\nsummary = 'p'\npip = 'plugin>=2'"), facts) ==
          "python -m pip install --no-deps 'plugin>=2'");
  }
}

TEST_CASE("a name from a paste stays one harmless word of a command") {
  Facts facts = missing("acme_run");
  facts.miss.object = "/tmp/a b; reboot";
  CHECK(commands(acme("", "[[rule.fix]]\nid = 'look'\nsummary = 'look'\ncommand = 'ls {object-path}'"), facts) ==
        "ls '/tmp/a b; reboot'");
  facts.miss.object = "--index-url=elsewhere";
  CHECK(commands(acme("", "[[rule.fix]]\nid = 'get'\nsummary = 'get'\npip = '{object}'"), facts).empty());
}

TEST_CASE("a user's rule and table rows come before the built-in ones") {
  const RuleSet rules = acme("", "[[rule.match]]\nsymbol = 'iJIT_*'\n[table.families]\n'libacme*' = 'Acme'");
  CHECK(advise(rules, missing("iJIT_NotifyEvent"))->rule == "acme/old");
  CHECK(family_of(rules, "libacme.so.1") == "Acme");
  CHECK(family_of(rules, "libcudnn.so.9") == "cuDNN");
}
