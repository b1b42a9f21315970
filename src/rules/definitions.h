#pragma once

// What rule files say about failures, as plain values. docs/rules.md describes the same from an author's side.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/rules/advice.h"
#include "symdoctor/rules/components.h"

namespace symdoctor::rules {

template <typename T>
using Named = std::map<std::string, T, std::less<>>;

// The value of an expression, such as `version|number`, must fit one of the patterns.
struct Test {
  std::string expression;
  std::vector<std::string> patterns;
};

using Condition = std::vector<Test>;  // All must pass.

struct Guard {
  std::vector<Condition> when;    // One must hold, if there are any.
  std::vector<Condition> unless;  // None may hold.
};

// A text with blanks. It is left out when its guard fails or a blank cannot be filled.
struct Phrase {
  std::string text;
  Guard guard;
};

using Phrases = std::vector<Phrase>;

struct Row {
  std::string pattern;
  Named<std::string> cells;  // A table without columns has the one column "".
};

// pip's recipes serve all of Python's installers.
[[nodiscard]] inline Manager recipe_manager(Manager manager) {
  return realm_of(manager) == Realm::python ? Manager::pip : manager;
}

// A package command for one manager.
struct Recipe {
  Manager manager = Manager::pip;
  std::vector<std::string> specs;
  std::vector<std::string> options;
  Named<std::string> variables;
  bool without_dependencies = false;
  std::vector<std::string> replaces;
};

struct FixPlan {
  std::string id;
  bool is_borrowed = false;  // It stands for the `[fix.ID]` of that id, under one more guard.
  Guard guard;
  FixKind kind = FixKind::advice;
  Phrases summary;
  std::string command;
  Named<std::string> set;
  std::vector<std::string> unset;
  std::string changes;  // "object", "provider" or a package's name; empty for the side that the rule blames.
  PackageRequest::Action action = PackageRequest::Action::install;
  std::vector<Recipe> recipes;
};

struct Example {
  std::size_t line = 0;
  Facts facts;
  bool matches = true;
  std::vector<std::string> says;
  std::vector<std::string> never;
};

struct Rule {
  std::string id;
  std::string summary;
  std::string file;  // Empty for a built-in rule.
  std::size_t line = 0;
  std::int64_t priority = 0;
  std::vector<Cause> causes;
  std::vector<Guard> matches;  // Each has one `when`.
  Phrases providers;
  bool blames_object = false;
  std::vector<Condition> leads;  // When one holds, the rule knows better than a fix that only makes it load.
  Severity severity = Severity::error;
  Confidence confidence = Confidence::likely;
  Named<Phrases> values;
  Phrases title;
  Phrases explanation;
  Phrases avoid;
  std::vector<FixPlan> fixes;
  std::vector<std::string> references;
  std::map<std::string, std::int64_t> stubs;
  std::vector<Example> examples;
};

// A use of something that another file may define. These are looked up once all files are read.
struct Mention {
  std::string section;  // "value", "table" or "fix"
  std::string name;
  std::string column;
  std::size_t line = 0;
};

struct Definitions {
  std::vector<Rule> rules;
  std::vector<Rule> fallbacks;  // For a pasted error that no rule knows. Their id is `general/CAUSE`.
  Named<std::vector<Row>> tables;
  Named<Phrases> values;
  Named<FixPlan> fixes;
  std::vector<ComponentPlan> components;
  std::vector<Mention> mentions;
};

}  // namespace symdoctor::rules
