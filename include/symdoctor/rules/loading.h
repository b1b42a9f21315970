#pragma once

// What packages and libraries open by code that cannot be followed. docs/rule-data.md gives the format.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "symdoctor/model/on_failure.h"
#include "symdoctor/rules/rule_set.h"

namespace symdoctor::rules {

// Each part that is given must hold.
struct When {
  std::string releases;                                         // A constraint on the package's version.
  std::map<std::string, std::string> values;                    // Constraints on what ImportRule::values reads.
  std::map<std::string, std::vector<std::string>> environment;  // Globs for a variable, which is "" when unset.
  std::string has;                                              // A glob for a file of the package.
  std::string exists;                                           // An absolute path.
};

struct ConditionalText {
  std::string text;
  When when;
};

// A library that a package finds along sys.path and opens itself, so that the loader need not search.
struct Companion {
  std::string file;  // A glob.
  std::string part;  // What `{part}` stands for in a folder.
  When when;
  std::optional<std::string> preloaded_in;  // The releases that open it after a success as well.
  bool is_optional = false;
};

// What surrounds an open: after a failure, a fallback; after a success, a preload.
struct Companions {
  std::vector<Companion> libraries;
  std::vector<ConditionalText> folders;   // Below each entry of sys.path.
  std::vector<ConditionalText> triggers;  // With none that holds, the stems of the libraries.
  std::vector<ConditionalText> gates;
  std::optional<std::string> skips_absent_in;  // The releases whose preload goes on past an absent file.
};

struct ImportStep {
  enum class Kind {
    import,        // A module.
    extension,     // A path without its suffix, which is one of the interpreter's.
    open,          // A glob for a path: the first match.
    open_each,     // Every match.
    open_first,    // The first match that loads, from the last in the order of names.
    search,        // The first that loads of some names for the loader.
    entry_points,  // A group: the module of each of its entry points.
  };
  Kind kind = Kind::open;
  std::string subject;
  std::vector<std::string> names;  // Of a search.
  When when;
  OnFailure on_failure = OnFailure::fatal;
  bool is_global = false;
  bool is_lazy = false;
  bool is_required = false;  // An absent file is a fault, if the module's source names it.
  bool is_last = false;      // After the module's own imports, and not before them.
  std::string assumption;
  Companions companions;
};

struct ImportRule {
  std::vector<std::string> modules;
  std::string distribution;                   // Whose version counts; by default, that of the top-level package.
  std::map<std::string, std::string> values;  // A variable, and the package's file that assigns a string to it.
  std::vector<ImportStep> steps;
};

// An import that comes before certain libraries are opened.
struct FirstRule {
  std::string module;
  std::vector<std::string> libraries;  // Its own: they, and whatever needs them, come after the import.
  std::vector<std::string> may_load;   // Others': they come after it only if the import does load them.
};

// Libraries that a library opens by name, when it is used.
struct OpensRule {
  std::string library;             // A glob for its soname. What it captures fills the blanks of the names.
  std::vector<std::string> names;  // Each after those that it needs.
  OnFailure on_failure = OnFailure::optional;
};

// A program that lends its own symbols to its plug-ins.
struct HostRule {
  std::string name;
  std::vector<std::string> programs;
  std::vector<std::string> symbols;       // Globs for mangled names.
  std::vector<std::string> libraries;     // Globs for those that it has open, and that plug-ins list without a path.
  std::vector<std::string> opens;         // Globs for what the program opens globally, from its own folder.
  std::vector<std::string> entry_points;  // Globs for the names that it looks up in a plug-in.
};

// In each list the user's rules come first.
struct Loading {
  std::vector<ImportRule> imports;
  std::vector<FirstRule> firsts;
  std::vector<OpensRule> opens;
  std::vector<HostRule> hosts;
};

}  // namespace symdoctor::rules
