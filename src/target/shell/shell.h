#pragma once

// Follows a wrapper script to the program that it starts, without running anything. What the files cannot tell is
// unknown, and so is every variable that is set under an unknown condition.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "symdoctor/base/result.h"
#include "symdoctor/loader/launch.h"

namespace symdoctor::target::shell {

using Text = std::optional<std::string>;  // Nothing when it is not known.
using Truth = std::optional<bool>;
using Words = std::vector<Text>;

struct Handover {
  std::vector<std::string> words;
  Environment environment;
  std::string cwd;
};

// `arguments` start with the script's name. An error says why it cannot be followed.
[[nodiscard]] Result<Handover> follow(const loader::Launch& launch, std::string_view script,
                                      const std::vector<std::string>& arguments);

// The rest is shared by the files of this folder.

struct Budget {
  int steps = 20000;
  int depth = 0;
  std::string obstacle;  // The first reason to give up.
};

// A subshell is a copy.
struct State {
  const loader::Launch* launch = nullptr;
  Budget* budget = nullptr;
  Text cwd;
  std::map<std::string, Text, std::less<>> variables;
  std::set<std::string, std::less<>> exported;
  std::string name;
  std::optional<Words> arguments;
  std::map<std::string, std::shared_ptr<const std::vector<std::string>>> functions;
  Text output = "";
  bool exports_all = false;    // set -a
  bool refuses_unset = false;  // set -u
  bool is_sure = false;        // The command whose words are being expanded is known to run.

  // An absolute path; nothing when that depends on an unknown working directory.
  [[nodiscard]] Text path_of(const Text& word) const;
};

// What a command substitution gives.
[[nodiscard]] Text output_of(State state, std::string_view script);

// A word of the script as the fields that it makes, and as one text with no splitting.
[[nodiscard]] Words fields_of(State& state, std::string_view word);
[[nodiscard]] Text text_of(State& state, std::string_view word);

struct Outcome {
  Truth status;
  Text output;
};

// For `test`, `echo`, `dirname` and the other commands that only look and print; nothing for any other.
[[nodiscard]] std::optional<Outcome> run_utility(const State& state, const Words& words);

}  // namespace symdoctor::target::shell
