// The one file that includes CLI11.

#include "parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

Result<void> check_choice(const Command& command, const Arguments::Given& given) {
  const Option* option = first_where(command.options, [&](const Option& one) { return one.name == given.name; });
  if (option != nullptr && !option->choices.empty() && !is_in(option->choices, given.value)) {
    return failure("{} takes one of {}, not `{}`", given.name, join(option->choices, ", "), given.value);
  }
  return {};
}

// Returns the words that are no options. CLI11 is not given those, since it would split one that looks like a list.
Result<std::vector<std::string>> parse_options(const Command& command, std::vector<std::string> words,
                                               Arguments& arguments) {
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
    return failure("{}", error.what());
  }
  std::map<const CLI::Option*, std::size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    const std::string& value = option->results().at(taken[option]++);
    arguments.given.push_back({option->get_name(), option->get_expected_max() == 0 ? "" : value});
  }
  return app.remaining();
}

Result<void> reject_unknown_options(const Command& command, const std::vector<std::string>& words) {
  const std::string* unknown = first_where(words, [](const std::string& word) {
    // A pasted text may start with a dash too, but no option's name has a space.
    return word.size() > 1 && word.starts_with('-') && fields(word.substr(0, word.find('='))).size() == 1;
  });
  if (unknown == nullptr) {
    return {};
  }
  std::vector<std::string> names(command.options.size());
  std::transform(command.options.begin(), command.options.end(), names.begin(),
                 [](const Option& option) { return option.name; });
  const std::string name = unknown->substr(0, unknown->find('='));
  const std::optional<std::string> meant = nearest(name, names);
  return failure("`{}` has no option {}{}", command.name, name, meant ? "; did you mean " + *meant + "?" : "");
}

Result<void> place_positionals(const Command& command, const std::vector<std::string>& words, Arguments& arguments) {
  auto word = words.begin();
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      continue;
    }
    if (word == words.end() && option.is_required) {
      return failure("`{0}` needs a {1}; see `symdoctor {0} --help`", command.name, option.name);
    }
    for (bool is_first = true; word != words.end() && (is_first || option.repeats); is_first = false) {
      arguments.given.push_back({option.name, *word++});
    }
  }
  if (word != words.end()) {
    return failure("`{}` is one argument too many for `{}`", *word, command.name);
  }
  return {};
}

// `run python train.py -o out`: that -o is not ours.
std::vector<std::string> with_end_of_options(const Command& command, std::vector<std::string> words) {
  std::size_t at = 0;
  while (at < words.size() && words[at].starts_with('-') && words[at] != "--") {
    const Option* option = first_where(
        command.options, [&](const Option& one) { return one.name == words[at] || one.letter == words[at]; });
    at += option != nullptr && !option->value.empty() ? 2 : 1;
  }
  if (at < words.size() && words[at] != "--") {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(at), "--");
  }
  return words;
}

}  // namespace

Result<Arguments> parse(const Command& command, const std::vector<std::string>& typed) {
  const std::vector<std::string> words = command.takes_a_command_line ? with_end_of_options(command, typed) : typed;
  Arguments arguments;
  const auto end_of_options = std::find(words.begin(), words.end(), "--");
  Result<std::vector<std::string>> positionals = parse_options(command, {words.begin(), end_of_options}, arguments);
  if (!positionals) {
    return pass_on(positionals);
  }
  if (arguments.has("--help")) {
    return arguments;
  }
  Result<void> checked = reject_unknown_options(command, *positionals);
  positionals->insert(positionals->end(), end_of_options + (end_of_options == words.end() ? 0 : 1), words.end());
  checked = checked.and_then([&] { return place_positionals(command, *positionals, arguments); });
  for (const Arguments::Given& given : arguments.given) {
    checked = checked.and_then([&] { return check_choice(command, given); });
  }
  return checked.map([&] { return arguments; });
}

}  // namespace symdoctor::cli
