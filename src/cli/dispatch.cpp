#include <algorithm>
#include <exception>
#include <filesystem>

#include <unistd.h>
#include "accidents.h"
#include "commands.h"
#include "help.h"
#include "output.h"
#include "parse.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::cli {
namespace {

// When the command line cannot be parsed, a script must still get the format that it asked for.
Arguments format_only(const std::vector<std::string>& words) {
  Arguments arguments;
  for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    if (words[i] == "--json") {
      arguments.given.push_back({"--json", ""});
    } else if (words[i].starts_with("--format=")) {
      arguments.given.push_back({"--format", words[i].substr(words[i].find('=') + 1)});
    } else if (i > 0 && words[i - 1] == "--format") {
      arguments.given.push_back({"--format", words[i]});
    }
  }
  return arguments;
}

Result<int> print(const std::string& text) {
  return write_output({}, text).map([] { return 0; });
}

void warn_of_several_formats(const Arguments& arguments) {
  std::vector<std::string> formats = arguments.values("--format");
  formats.resize(formats.size() + (arguments.has("--json") ? 1 : 0), "json");
  sort_unique(formats);
  if (formats.size() > 1) {
    tell(fmt::format("symdoctor: warning: one format is written, and that is the last one given: {}\n",
                     format_of(arguments)));
  }
}

Result<int> guarded(const Command& command, const Arguments& arguments) {
  try {
    report_accidents_as(command, arguments);
    if (arguments.has("--help")) {
      return print(help_of(command));
    }
    warn_of_several_formats(arguments);
    return check_overwrite(arguments, "--output")
        .and_then([&] { return check_overwrite(arguments, "--write-baseline"); })
        .and_then([&] { return command.run(arguments); });
  } catch (const std::exception&) {
    return tl::unexpected(current_error());
  }
}

int carry_out(const Command& command, const std::vector<std::string>& words) {
  const Result<Arguments> arguments = parse(command, words);
  const Result<int> status = arguments ? guarded(command, *arguments) : pass_on(arguments);
  if (!status) {
    report_error(arguments ? *arguments : format_only(words), status.error(), command.stream);
  }
  return status.value_or(command.error_status);
}

// A loader's message has a colon and a space, or ends a word with the colon where the shell has split it.
bool is_pasted_error(const std::vector<std::string>& words) {
  std::error_code ignored;
  return !words.front().starts_with('-') && contains(join(words, " "), ": ") &&
         !std::filesystem::exists(words.front(), ignored);
}

// What to type instead of a line whose first word is no command.
std::string line_meant(const std::vector<Command>& all, const std::vector<std::string>& words) {
  std::vector<std::string> names = names_of(all);
  append(names, {"help", "version"});
  // In `check torch` the first word is meant as a verb, and in `torch -v` as the target.
  const bool has_verb = words.size() > 1 && !words[1].starts_with('-');
  return meant_by(words.front(), names).value_or("diagnose " + shell_word(words[has_verb ? 1 : 0]));
}

Result<int> run_without_command(const std::vector<Command>& all, const std::vector<std::string>& words) {
  const std::string& word = words.front();
  if (word == "--help" || word == "-h" || word == "help") {
    return print(overview(all));
  }
  if (word == "--version" || word == "-V" || word == "version") {
    return print("symdoctor " SYMDOCTOR_VERSION "\n");
  }
  if (word.starts_with('-')) {
    const std::optional<std::string> meant = nearest(word, {"--help", "--version"});
    return meant ? failure("no option {}; did you mean {}?", word, *meant)
                 : failure("the command comes first, as in `symdoctor diagnose TARGET {}`", word);
  }
  if (is_pasted_error(words)) {
    return failure("that looks like an error's text; run `symdoctor explain`, and paste it there");
  }
  return failure("no command `{}`; did you mean `symdoctor {}`?", word, line_meant(all, words));
}

}  // namespace

int run(int argc, char** argv) {
  catch_accidents();
  std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  if (words.empty()) {
    words = {isatty(STDOUT_FILENO) != 0 ? "scan" : "--help"};
  } else if (words.size() == 2 && words.front() == "help") {
    words = {words.back(), "--help"};
  } else if (!words.front().starts_with('-') && words.front().find_first_of("/.") != std::string::npos &&
             !is_pasted_error(words)) {
    words.insert(words.begin(), "diagnose");
  }
  const std::vector<Command> all = commands();
  if (const Command* command = first_where(all, [&](const Command& one) { return one.name == words.front(); })) {
    return carry_out(*command, {words.begin() + 1, words.end()});
  }
  const Result<int> status = run_without_command(all, words);
  if (!status) {
    report_error(format_only(words), status.error());
  }
  return status.value_or(2);
}

}  // namespace symdoctor::cli
