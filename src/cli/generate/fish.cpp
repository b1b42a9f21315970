#include "generators.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

constexpr std::string_view k_fish_start = R"(# Made by `symdoctor generate fish`.

# Whether the line's command is this one. With no command yet it is `none`.
function __symdoctor_is --argument-names wanted
    set -l before (commandline -opc)
    set -l words $before (commandline -ct)
    if string match -qr '[/.]' -- $words[2]
        test $wanted = diagnose
    else if set -q before[2]
        test $wanted = $before[2]
    else
        test $wanted = none
    end
end

complete -c symdoctor -f
complete -c symdoctor -l help -d 'show examples and the options'
complete -c symdoctor -n '__symdoctor_is none' -l version -d 'show the version'
)";

// Unlike a POSIX shell, fish reads backslashes inside single quotes.
std::string fish_word(std::string_view word) {
  return "'" + replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_offer(const Option& option) {
  return offer_for(option, {.nothing = " -f",
                            .choices = " -f -a " + fish_word(join(option.choices, " ")),
                            .files = " -F",
                            .folders = " -f -a '(__fish_complete_directories)'",
                            .programs = " -F -a '(__fish_complete_command)'"});
}

std::string fish_line(const std::string& condition, const std::string& rest) {
  return "complete -c symdoctor -n " + fish_word(condition) + rest + "\n";
}

std::string fish_option(const Option& option) {
  return " -l " + option.name.substr(2) + (option.letter.empty() ? "" : " -s " + option.letter.substr(1)) +
         (option.value.empty() ? "" : " -r" + fish_offer(option)) + " -d " + fish_word(option.help);
}

std::string fish_command(const Command& command) {
  const std::string is_this = "__symdoctor_is " + command.name;
  std::string out = fish_line("__symdoctor_is none; or __symdoctor_is help",
                              " -a " + command.name + " -d " + fish_word(command.summary));
  // Fish does not count arguments, so those after a choice wait until one of its words is on the line.
  std::string is_next = is_this;
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      out += fish_line(is_this, fish_option(option));
    } else if (option.choices.empty()) {
      out += fish_line(is_next, fish_offer(option));
    } else {
      const std::string is_chosen = "__fish_seen_subcommand_from " + join(option.choices, " ");
      out += fish_line(fmt::format("{}; and not {}", is_next, is_chosen), fish_offer(option));
      is_next += "; and " + is_chosen;
    }
  }
  return out;
}

}  // namespace

std::string fish_completions(const std::vector<Command>& commands) {
  return fmt::format("{}\n{}", k_fish_start, join(mapped(commands, fish_command), "\n"));
}

}  // namespace symdoctor::cli
