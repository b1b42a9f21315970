#include "generators.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

constexpr std::string_view k_bash_script =
    R"(# Made by `symdoctor generate bash`. It needs bash 4, and not the bash-completion package.
_symdoctor() {
    local current=$2 command=${COMP_WORDS[1]} at=2 options='' position=1 pending='' offer word
    # What follows each option that takes a value, and what each argument is. `more` stands for all later arguments.
    local -A offers=()
    if [[ $command == *[/.]* ]]; then
        command=diagnose at=1
    elif ((COMP_CWORD == 1)); then
        command=help
    fi
    case $command in
    help) options='--help --version' offers=([1]=@COMMANDS@) ;;
@CASES@    esac
    # Bash splits `--env=A=b:c` into seven words.
    for (( ; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if [[ $word == [=:] ]]; then
            pending=${pending:-:nothing}
        elif [[ $pending ]]; then
            pending=''
        elif [[ $word == -- ]]; then
            options=''
        elif [[ $options && $word == -?* ]]; then
            pending=${offers[$word]-}
        else
            [[ ${offers[$position]-} == :programs ]] && options='' offers[more]=:files
            ((position += 1))
        fi
    done
    offer=${pending:-${offers[$position]-${offers[more]-:nothing}}}
    [[ ! $pending && $options && $current == -* ]] && offer=$options
    COMPREPLY=()
    case $offer in
    :nothing) ;;
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    :programs) compopt -o filenames -o default && mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
    esac
}
complete -F _symdoctor symdoctor
)";

std::string bash_offer(const Option& option) {
  return offer_for(option, {":nothing", shell_word(join(option.choices, " ")), ":files", ":folders", ":programs"});
}

std::string bash_case(const Command& command) {
  std::string names = "--help";
  std::vector<std::string> offers;
  std::size_t position = 0;
  for (const Option& option : command.options) {
    const auto offer_at = [&](const std::string& key) {
      offers.push_back(fmt::format("[{}]={}", key, bash_offer(option)));
    };
    if (option.is_positional()) {
      offer_at(option.repeats ? "more" : std::to_string(++position));
      continue;
    }
    names += " " + option.name;
    if (!option.value.empty()) {
      offer_at(option.name);
    }
    if (!option.value.empty() && !option.letter.empty()) {
      offer_at(option.letter);
    }
  }
  return fmt::format("    {})\n        options={}\n        offers=({})\n        ;;\n", command.name, shell_word(names),
                     join(offers, " "));
}

}  // namespace

std::string bash_completions(const std::vector<Command>& commands) {
  const std::string cases = join(mapped(commands, bash_case), "");
  return replace_all(replace_all(k_bash_script, "@COMMANDS@", shell_word(join(mapped(commands, &Command::name), " "))),
                     "@CASES@", cases);
}

}  // namespace symdoctor::cli
