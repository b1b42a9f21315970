#pragma once

// What `symdoctor env` lists, and how it learns each thing's version without running it.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/glob.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// What is known of one copy of a component: "version", and whatever its probes give.
using Fields = Captures;

// One way to learn fields. All of its tests must pass, and what they capture fills the blanks in `gives`.
struct Probe {
  std::vector<std::string> files;  // Globs, from the component's folder. With none, the component's own file is read.
  std::string path;                // A pattern for the file's real path.
  std::vector<std::string> lines;  // Patterns, each of which must fit the text from some word to the end of its line.
  std::string exports;             // A symbol.
  std::string newest;              // A series of symbol versions, whose highest number is captured as {newest}.
  Fields gives;  // A field keeps the first value that it is given. An empty one leaves it unknown for good.
};

struct ComponentPlan {
  std::string id;
  std::string name;  // Empty for that of its package.

  // Where its copies are: one of these is set.
  bool is_interpreter = false;
  std::vector<std::string> distributions;  // Globs for Python distributions.
  std::vector<std::string> libraries;      // Globs for file names.
  std::vector<std::string> programs;
  std::vector<std::string> files;

  std::string module;                 // Of a distribution. Its import is diagnosed.
  std::vector<std::string> homes;     // For a program: variables whose `bin` is searched before PATH.
  bool is_expected = false;           // It has a row even where there is none.
  bool is_minor = false;              // Its row is left to -v, unless a finding is about it.
  std::vector<std::string> packages;  // Globs for the packages whose version is the component's own.
  std::vector<Probe> probes;
  std::vector<std::string> details;  // Texts with blanks.
};

// In the order of the table, the user's first. One of theirs replaces the built-in one of that id.
[[nodiscard]] std::vector<ComponentPlan> components(const RuleSet& rules);

// Nothing when a blank has no value. A blank may look its field up in tables: `{newest|gcc-of}`.
[[nodiscard]] std::optional<std::string> fill_from(const RuleSet& rules, std::string_view text, const Fields& fields);

// Adds a copy's fields to Facts::components: as `component.FIELD` for the one that is judged, else `env.ID.FIELD`.
void add_component_facts(Fields& facts, const std::string& id, const Fields& fields, bool is_judged);

}  // namespace symdoctor::rules
