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

// In the language of _arguments; see zshcompsys(1).
std::vector<std::string> zsh_specs(const Option& option) {
  const Offers offers{.nothing = "( )",  // With no action at all, zsh would not insert an option's name either.
                      .choices = "(" + join(option.choices, " ") + ")",
                      .files = "_files",
                      .folders = "_path_files -/",
                      .programs = "_command_names -e"};
  const std::string action = offer_for(option, offers);
  if (action == offers.programs) {
    return {"(-)1:" + option.name + ":" + action, "*:argument:_files"};
  }
  const std::string times = option.repeats ? "*" : "";
  if (option.is_positional()) {
    return {times + ":" + option.name + ":" + action};
  }
  const bool has_value = !option.value.empty();
  const std::string rest =
      "[" + replace_all(option.help, "]", "\\]") + "]" + (has_value ? ":" + option.value + ":" + action : "");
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
