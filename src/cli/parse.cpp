// The one file that includes CLI11.

#include "parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "help.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

bool takes_a_value(const Command& command, const std::string& word) {
  const Option* option =
      first_where(command.options, [&](const Option& one) { return one.name == word || one.letter == word; });
  return word.starts_with('-') && option != nullptr && !option->value.empty();
}

void check_choice(const Command& command, const Arguments::Given& given) {
  const Option* option = first_where(command.options, [&](const Option& one) { return one.name == given.name; });
  if (option != nullptr && !option->choices.empty() && !is_in(option->choices, given.value)) {
    fail("{} takes one of {}, not `{}`", given.name, join(option->choices, ", "), given.value);
  }
}

// Returns the words that are no options. CLI11 is not given those, since it would split one that looks like a list.
std::vector<std::string> parse_options(const Command& command, std::vector<std::string> words, Arguments& arguments) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.add_flag("-h,--help");
  for (const Option& option : command.options) {
    const std::string names = option.letter.empty() ? option.name : option.letter + "," + option.name;
    if (!option.is_positional() && option.value.empty()) {
      app.add_flag(names);
    } else if (!option.is_positional()) {
      app.add_option(names)->type_name(option.value)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
  }
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    fail("{}", error.what());
  }
  std::map<const CLI::Option*, std::size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    const std::string& value = option->results().at(taken[option]++);
    arguments.given.push_back({option->get_name(), option->get_expected_max() == 0 ? "" : value});
  }
  return app.remaining();
}

std::vector<std::string> option_names(const Command& command) {
  std::vector<std::string> names{"--help"};
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      names.push_back(option.name);
    }
  }
  return names;
}

std::string advice_on(const Command& command, const std::string& unknown) {
  std::vector<std::string> takers;
  for (const Command& other : commands()) {
    if (is_in(option_names(other), unknown)) {
      takers.push_back("`" + other.name + "`");
    }
  }
  if (!takers.empty()) {
    return "it goes with " + join(takers, ", ");
  }
  const std::optional<std::string> meant = meant_by(unknown, option_names(command));
  return meant ? "did you mean " + *meant + "?" : "see `symdoctor " + command.name + " --help`";
}

// CLI11 would read `-host` as -h and more letters, and `-output` as -o with the value `utput`.
void reject_single_dashes(const Command& command, const std::vector<std::string>& words) {
  const std::vector<std::string> names = option_names(command);
  for (std::size_t at = 0; at < words.size(); at += takes_a_value(command, words[at]) ? 2 : 1) {
    if (const std::string name = words[at].substr(0, words[at].find('=')); is_in(names, "-" + name)) {
      fail("`{0}` has no option {1}; did you mean -{1}?", command.name, name);
    }
  }
}

void reject_unknown_options(const Command& command, const std::vector<std::string>& words) {
  const std::string* unknown = first_where(words, [](const std::string& word) {
    // A pasted text may start with a dash too, but no option's name has a space.
    return word.size() > 1 && word.starts_with('-') && fields(word.substr(0, word.find('='))).size() == 1;
  });
  if (unknown != nullptr) {
    const std::string name = unknown->substr(0, unknown->find('='));
    fail("`{}` has no option {}; {}", command.name, name, advice_on(command, name));
  }
}

void place_positionals(const Command& command, const std::vector<std::string>& words, Arguments& arguments) {
  auto word = words.begin();
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      continue;
    }
    if (word == words.end() && option.is_required) {
      fail("`{0}` needs a {1}; see `symdoctor {0} --help`", command.name, option.name);
    }
    for (bool is_first = true; word != words.end() && (is_first || option.repeats); is_first = false) {
      arguments.given.push_back({option.name, *word++});
    }
  }
  if (word != words.end()) {
    fail("`{}` is one argument too many for `{}`", *word, command.name);
  }
}

// `run python train.py -o out`: that -o is not ours.
std::vector<std::string> with_end_of_options(const Command& command, std::vector<std::string> words) {
  std::size_t at = 0;
  while (at < words.size() && words[at].starts_with('-') && words[at] != "--") {
    at += takes_a_value(command, words[at]) ? 2 : 1;
  }
  if (at < words.size() && words[at] != "--") {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(at), "--");
  }
  return words;
}

}  // namespace

Arguments parse(const Command& command, const std::vector<std::string>& typed) {
  const std::vector<std::string> words = command.takes_a_command_line ? with_end_of_options(command, typed) : typed;
  Arguments arguments;
  const auto end_of_options = std::find(words.begin(), words.end(), "--");
  const std::vector<std::string> options(words.begin(), end_of_options);
  reject_single_dashes(command, options);
  std::vector<std::string> positionals = parse_options(command, options, arguments);
  if (arguments.has("--help")) {
    return arguments;
  }
  reject_unknown_options(command, positionals);
  positionals.insert(positionals.end(), end_of_options + (end_of_options == words.end() ? 0 : 1), words.end());
  place_positionals(command, positionals, arguments);
  for (const Arguments::Given& given : arguments.given) {
    check_choice(command, given);
  }
  return arguments;
}

}  // namespace symdoctor::cli
