#include "help.h"

#include <algorithm>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/style.h"

namespace symdoctor::cli {
namespace {

std::string entry(const std::string& term, std::string_view meaning, std::size_t column) {
  const std::string lead = fmt::format("  {:<{}} ", term, column - 3);
  return report::paragraph({.width = 80}, lead, lead.size(), column, meaning);
}

std::string option_entry(const Option& option) {
  return entry(term_of(option), meaning_of(option), 26);
}

std::string examples_section(const std::vector<std::string>& examples) {
  return "\nExamples:\n  " + join(examples, "\n  ") + "\n";
}

}  // namespace

std::string term_of(const Option& option) {
  return (option.letter.empty() ? "" : option.letter + ", ") + option.name +
         (option.value.empty() ? "" : " " + option.value);
}

std::string meaning_of(const Option& option) {
  return option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", "));
}

std::vector<std::string> first_examples() {
  return {"symdoctor diagnose torch                   # why does the import fail?",
          "symdoctor ./lib.so                         # the same for a file",
          "python train.py 2>&1 | symdoctor explain   # from the traceback alone",
          "symdoctor fix torch                        # plan a repair; --apply makes it"};
}

std::string usage_of(const Command& command) {
  std::string usage = fmt::format("symdoctor {} [OPTIONS]", command.name);
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      const std::string name = option.name + (option.repeats ? "..." : "");
      usage += option.is_required ? " " + name : " [" + name + "]";
    }
  }
  return usage;
}

std::string overview(const std::vector<Command>& commands) {
  std::string out = "Finds out why a library or a program does not load, and how to fix it.\n";
  out += examples_section(first_examples()) + "\nCommands:\n";
  for (const Command& command : commands) {
    out += entry(command.name, command.summary, 12);
  }
  return out +
         "\nAt a terminal, `symdoctor` alone scans the active environment.\n`symdoctor COMMAND --help` has examples "
         "and options, and "
         "--version the version.\n";
}

std::string help_of(const Command& command) {
  std::string out = report::paragraph({.width = 80}, "", 0, 0, command.summary) + examples_section(command.examples);
  out += "\nUsage: " + usage_of(command) + "\n";
  std::vector<std::string> groups;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      out += option_entry(option);
    } else {
      add_once(groups, option.group);
    }
  }
  for (const std::string& group : groups) {
    out += "\n" + group + ":\n";
    for (const Option& option : command.options) {
      out += !option.is_positional() && option.group == group ? option_entry(option) : "";
    }
  }
  return out;
}

std::optional<std::string> meant_by(std::string_view typed, const std::vector<std::string>& names) {
  if (std::optional<std::string> close = nearest(typed, names)) {
    return close;
  }
  const auto goes_on_from_it = [&](const std::string& name) { return name.starts_with(typed); };
  if (std::count_if(names.begin(), names.end(), goes_on_from_it) != 1) {
    return std::nullopt;
  }
  return *first_where(names, goes_on_from_it);
}

}  // namespace symdoctor::cli
