#pragma once

// Commands are plain data, so that the parser, the help and the manual all come from one definition.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "symdoctor/base/result.h"

namespace symdoctor::cli {

struct Option {
  std::string name;   // "--host", or "TARGET" for a positional argument.
  std::string value;  // "EXE"; empty for a flag and for a positional argument.
  std::string help;
  std::string letter;  // "-o"
  bool repeats = false;
  bool is_required = false;
  std::vector<std::string> choices;
  std::string group = "Options";

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
};

[[nodiscard]] std::vector<Option> in_group(const std::string& group, std::vector<Option> options);
[[nodiscard]] std::vector<Option> combined(std::initializer_list<std::vector<Option>> groups);

// What was typed, in its order. A flag's value is empty.
struct Arguments {
  struct Given {
    std::string name;
    std::string value;
  };
  std::vector<Given> given;

  [[nodiscard]] bool has(std::string_view name) const;
  // The last one; empty when there is none.
  [[nodiscard]] std::string value(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  // Returns the exit status. An Error that it throws is printed for it, in the format that was asked for.
  std::function<int(const Arguments&)> run;
  int error_status = 2;
  int stream = 1;                     // The descriptor of its report when there is no -o.
  bool takes_a_command_line = false;  // Its own options end at the first word that is none, with or without `--`.
};

// In the order of the help. Each is defined in the file of its name.
[[nodiscard]] std::vector<Command> commands();

// Parses the command line and runs the command.
[[nodiscard]] int run(int argc, char** argv);

}  // namespace symdoctor::cli
