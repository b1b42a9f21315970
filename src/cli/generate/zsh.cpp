#include "generators.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

constexpr std::string_view k_zsh_script = R"(#compdef symdoctor
# Made by `symdoctor generate zsh`.
_symdoctor() {
    local command=$words[2]
    local -a summaries=(
@COMMANDS@    )
    if [[ $command == *[/.]* ]]; then
        command=diagnose
    elif ((CURRENT == 2)); then
        [[ $command == -* ]] && command=none || command=help
    else
        shift words
        ((CURRENT--))
    fi
    case $command in
    none) _arguments '--help[show examples and the commands]' '--version[show the version]' ;;
    help) _describe command summaries ;;
@CASES@    esac
}
# From $fpath this file is the function's body. Sourced, it has to register the function.
if [[ $funcstack[1] == _symdoctor ]]; then _symdoctor "$@"; else compdef _symdoctor symdoctor; fi
)";

std::string zsh_action(const Option& option) {
  switch (offer_for(option)) {
    case Offer::choices:
      return "(" + join(option.choices, " ") + ")";
    case Offer::files:
      return "_files";
    case Offer::folders:
      return "_path_files -/";
    default:
      return "( )";  // With no action at all, zsh would not insert an option's name either.
  }
}

// In the language of _arguments; see zshcompsys(1).
std::vector<std::string> zsh_specs(const Option& option) {
  if (offer_for(option) == Offer::programs) {
    return {"(-)1:" + option.name + ":_command_names -e", "*:argument:_files"};
  }
  const std::string times = option.repeats ? "*" : "";
  if (option.is_positional()) {
    return {times + ":" + option.name + ":" + zsh_action(option)};
  }
  const bool has_value = !option.value.empty();
  const std::string rest = "[" + replace_all(option.help, "]", "\\]") + "]" +
                           (has_value ? ":" + option.value + ":" + zsh_action(option) : "");
  std::vector<std::string> specs{times + option.name + (has_value ? "=" : "") + rest};
  if (!option.letter.empty()) {
    specs.push_back(times + option.letter + (has_value ? "+" : "") + rest);
  }
  return specs;
}

std::string zsh_case(const Command& command) {
  std::string out =
      fmt::format("    {})\n        _arguments -s -S '--help[show examples and the options]'", command.name);
  for (const Option& option : command.options) {
    for (const std::string& spec : zsh_specs(option)) {
      out += " \\\n            " + shell_word(spec);
    }
  }
  return out + "\n        ;;\n";
}

}  // namespace

std::string zsh_completions(const std::vector<Command>& commands) {
  std::string summaries;
  std::string cases;
  for (const Command& command : commands) {
    summaries += "        " + shell_word(command.name + ":" + command.summary) + "\n";
    cases += zsh_case(command);
  }
  return replace_all(replace_all(k_zsh_script, "@COMMANDS@", summaries), "@CASES@", cases);
}

}  // namespace symdoctor::cli
