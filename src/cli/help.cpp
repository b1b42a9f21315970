#include "help.h"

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
  const std::string term = (option.letter.empty() ? "" : option.letter + ", ") + option.name +
                           (option.value.empty() ? "" : " " + option.value);
  return entry(term, option.help + (option.choices.empty() ? "" : ": " + join(option.choices, ", ")), 26);
}

}  // namespace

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
  std::string out = "Finds out why a library or a program does not load, and how to fix it.\n\nExamples:\n";
  for (const Command& command : commands) {
    out += command.examples.empty() ? "" : "  " + command.examples.front() + "\n";
  }
  out += "\nCommands:\n";
  for (const Command& command : commands) {
    out += entry(command.name, command.summary, 12);
  }
  return out + "\n`symdoctor COMMAND --help` has a command's options; --version, the version.\n";
}

std::string help_of(const Command& command) {
  std::string out = report::paragraph({.width = 80}, "", 0, 0, command.summary) + "\nExamples:\n";
  for (const std::string& example : command.examples) {
    out += "  " + example + "\n";
  }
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

}  // namespace symdoctor::cli
