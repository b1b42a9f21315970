#include "symdoctor/explain/explain.h"

#include <csignal>
#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "log_input.h"
#include "output.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::cli {
namespace {

// The user who pipes a program into us still wants to see what it prints.
bool echoes(const Arguments& arguments) {
  return isatty(STDOUT_FILENO) != 0 && (format_of(arguments) == "text" || goes_to_file(arguments));
}

paste::Paste read_paste(const Arguments& arguments, const rules::RuleSet& rules, LogEnding& ending) {
  paste::PasteReader reader(rules::message_patterns(rules));
  std::vector<std::string> paths = arguments.values("--file");
  const std::string text = join(arguments.values("TEXT"), " ");
  if (text == "-" || (!arguments.has("TEXT") && paths.empty())) {
    paths.emplace_back("-");
  } else if (fields(text).size() == 1 && files::real_file_system()->is_file(join_path(own_folder(), text))) {
    fail("`{0}` is a file: `explain --file {0}` reads a log, and `diagnose {0}` looks at a library or a program", text);
  } else if (arguments.has("TEXT")) {
    reader.feed(text + "\n");
  }
  std::string not_text;
  for (const std::string& path : paths) {
    const std::string name = path == "-" ? "the standard input" : "`" + path + "`";
    if (path == "-" && isatty(STDIN_FILENO) != 0) {
      tell("symdoctor: waiting for a paste; end it with Ctrl-D on an empty line\n");
    }
    reader.feed(&path != paths.data() ? "\n" : "");
    const Result<LogEnding> read = read_log(path, reader, echoes(arguments));
    if (!read) {
      fail("cannot read {}: {}", name, read.error().message);
    }
    ending = path == "-" ? *read : ending;
    not_text = read->is_text ? not_text : name;
  }
  paste::Paste paste = reader.finish();
  if (paste.errors.empty() && !not_text.empty()) {
    fail("cannot read {}: it is not UTF-8 text; unpack it, or convert UTF-16 with `iconv`", not_text);
  }
  return paste;
}

Explanation explanation_of(const Arguments& arguments, LogEnding& ending) {
  const Question question = read_launch_options(arguments);
  const paste::Paste paste = read_paste(arguments, question.system.rules, ending);
  if (arguments.has("--text-only")) {
    return explain::explain_text(question.system.rules, paste);
  }
  Result<Explanation> explanation = explain::explain(question.system, question.target, paste);
  check_unchanged(question.system.files());
  return or_throw(std::move(explanation));
}

int explain(const Arguments& arguments) {
  LogEnding ending;
  const Explanation explanation = explanation_of(arguments, ending);
  print(arguments, explanation);
  if (ending.goes_on) {
    read_to_the_end(echoes(arguments));
  }
  const int status = status_of(arguments, explanation.report.findings);
  return status == 0 && ending.was_interrupted ? 128 + SIGINT : status;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Here is my traceback. What is wrong?",
          .examples = {"python train.py 2>&1 | symdoctor explain", "symdoctor explain --file job.log",
                       "symdoctor explain --text-only 'libx.so: undefined symbol: iJIT_NotifyEvent'"},
          .options = combined(
              {{{.name = "TEXT", .help = "the error; without it, or with `-`, the standard input", .repeats = true},
                {.name = "--file", .value = "FILE", .help = "read a log of any size", .letter = "-f", .repeats = true},
                {.name = "--text-only", .help = "do not read this machine: the error is from another one"}},
               launch_options(),
               output_options(),
               {fail_on_option()}}),
          .run = explain};
}

}  // namespace symdoctor::cli
