#pragma once

// What the rules say about one miss.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/model/finding.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// All that a rule can match on, or put into its text. What is unknown is empty.
struct Facts {
  Miss miss;
  bool is_seen = false;        // False when there is only a pasted text to go by.
  std::optional<Cause> cause;  // What the disk proves.
  bool has_verified_fix = false;

  std::optional<Package> package;  // The owner of miss.object; unseen, what its path gives away.
  std::string provider;            // The path of the loaded file that should define what is missed.
  std::optional<Package> provider_package;
  std::string newest;   // The provider's newest version in the series that is needed: "GLIBCXX_3.4.28".
  std::string twin;     // The mangled near miss that the provider offers.
  std::string python;   // "3.11"
  std::string machine;  // "x86-64"

  // For `env`, which has no miss: the component that is judged, and the others. See add_component_facts().
  std::map<std::string, std::string, std::less<>> components;

  Environment paste;                       // What else a pasted text shows, by the names of its facts less `paste.`.
  const Environment* variables = nullptr;  // The launch's; null when unseen.
  // A package of the environment, by name. May be unset.
  std::function<std::optional<Package>(std::string_view name)> installed;
  // Whether an absolute path exists. May be unset.
  std::function<bool(const std::string& path)> exists;

  // Who can install here, the best first; empty when unseen and the text gives nothing away.
  std::vector<Installer> installers;
  // The installer that can change an installed package. May be unset.
  std::function<Installer(const Package&)> installer_of;
};

// A rule that matched, with its blanks filled in.
struct Advice {
  std::string rule;
  Cause cause = Cause::unexplained;  // The proven one, else the one that the rule presumes.
  Severity severity = Severity::error;
  Confidence confidence = Confidence::likely;  // Of the presumed cause.
  bool blames_object = false;                  // The file with the need is at fault, not its provider.
  bool leads = false;                          // Its words and its fixes stand before those of the cause.
  std::vector<std::string> providers;
  std::string title;
  std::string explanation;
  std::vector<Fix> fixes;  // Spelled; never `verified`.
  std::vector<std::string> avoid;
  std::vector<std::string> references;
  std::map<std::string, std::int64_t> stubs;  // Functions that are safe to stub, each with what it returns.
};

// The most specific rule that fits.
[[nodiscard]] std::optional<Advice> advise(const RuleSet& rules, const Facts& facts);

// For a pasted error that no rule fits: the explanations that remain, and what tells them apart.
[[nodiscard]] Advice fall_back(const RuleSet& rules, const Facts& facts);

// With no evidence, objects or culprit yet.
[[nodiscard]] Finding finding_of(const Advice& advice);

// Globs for the base name of the library that should define this symbol, by the most specific rule that knows one.
// This is asked before any cause is known.
[[nodiscard]] std::vector<std::string> expected_providers(const RuleSet& rules, const Miss& miss);

// The globs of the matches that need nothing but a message: what some programs print in place of the loader's words.
[[nodiscard]] std::vector<std::string> message_patterns(const RuleSet& rules);

// Libraries that are released together and must not be mixed: "cuDNN". By base name.
[[nodiscard]] std::optional<std::string> family_of(const RuleSet& rules, std::string_view library);

}  // namespace symdoctor::rules
