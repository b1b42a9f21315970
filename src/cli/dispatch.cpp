#include <algorithm>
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

void warn_of_several_formats(const Arguments& arguments) {
  std::vector<std::string> formats = arguments.values("--format");
  formats.resize(formats.size() + (arguments.has("--json") ? 1 : 0), "json");
  sort_unique(formats);
  if (formats.size() > 1) {
    tell(fmt::format("symdoctor: warning: one format is written, and that is the last one given: {}\n",
                     format_of(arguments)));
  }
}

int carry_out(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments = format_only(words);
  try {
    arguments = parse(command, words);
    report_accidents_as(command, arguments);
    if (arguments.has("--help")) {
      write_output({}, help_of(command));
      return 0;
    }
    warn_of_several_formats(arguments);
    or_throw(check_overwrite(arguments, "--output"));
    or_throw(check_overwrite(arguments, "--write-baseline"));
    return command.run(arguments);
  } catch (...) {
    report_error(arguments, current_error(), command.stream);
    return command.error_status;
  }
}

// A loader's message has a colon and a space, or ends a word with the colon where the shell has split it.
bool is_pasted_error(const std::vector<std::string>& words) {
  std::error_code ignored;
  return !words.front().starts_with('-') && contains(join(words, " "), ": ") &&
         !std::filesystem::exists(words.front(), ignored);
}

// What to type instead of a line whose first word is no command.
std::string line_meant(const std::vector<Command>& all, const std::vector<std::string>& words) {
  std::vector<std::string> names = mapped(all, &Command::name);
  append(names, {"help", "version"});
  // In `check torch` the first word is meant as a verb, and in `torch -v` as the target.
  const bool has_verb = words.size() > 1 && !words[1].starts_with('-');
  return meant_by(words.front(), names).value_or("diagnose " + shell_word(words[has_verb ? 1 : 0]));
}

std::string answer_without_command(const std::vector<Command>& all, const std::vector<std::string>& words) {
  const std::string& word = words.front();
  if (word == "--help" || word == "-h" || word == "help") {
    return overview(all);
  }
  if (word == "--version" || word == "-V" || word == "version") {
    return "symdoctor " SYMDOCTOR_VERSION "\n";
  }
  if (word.starts_with('-')) {
    const std::optional<std::string> meant = nearest(word, {"--help", "--version"});
    meant ? fail("no option {}; did you mean {}?", word, *meant)
          : fail("the command comes first, as in `symdoctor scan {0}` or `symdoctor diagnose TARGET {0}`", word);
  }
  if (is_pasted_error(words)) {
    fail("that looks like an error's text; run `symdoctor explain`, and paste it there");
  }
  fail("no command `{}`; did you mean `symdoctor {}`?", word, line_meant(all, words));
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
  const Result<void> answered = caught([&] { write_output({}, answer_without_command(all, words)); });
  if (!answered) {
    report_error(format_only(words), answered.error());
  }
  return answered ? 0 : 2;
}

}  // namespace symdoctor::cli
