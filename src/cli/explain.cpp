#include "symdoctor/survey/explain.h"

#include "accidents.h"
#include "commands.h"
#include "input.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/explain.h"
#include "symdoctor/rules/messages.h"

namespace symdoctor::cli {
namespace {

Result<void> feed_file(const std::string& path, intake::PasteReader& reader) {
  if (path == "-" && isatty(STDIN_FILENO) != 0) {
    tell("symdoctor: waiting for a paste; end it with Ctrl-D on an empty line\n");
  }
  const Result<void> fed = read_in_pieces(path, [&reader](std::string_view piece) {
    reader.feed(piece);
    return Result<void>();
  });
  return fed ? fed
             : failure("cannot read {}: {}", path == "-" ? "the standard input" : "`" + path + "`",
                       fed.error().message);
}

Result<intake::Paste> read_paste(const Arguments& arguments, const rules::RuleSet& rules) {
  intake::PasteReader reader(rules::message_patterns(rules));
  std::vector<std::string> paths = arguments.values("--file");
  const std::string text = join(arguments.values("TEXT"), " ");
  if (text == "-" || (!arguments.has("TEXT") && paths.empty())) {
    paths.emplace_back("-");
  } else if (fields(text).size() == 1 && files::real_file_system()->is_file(join_path(own_folder(), text))) {
    return failure(
        "`{0}` is a file: `explain --file {0}` reads a log, and `diagnose {0}` looks at a library or a program", text);
  } else if (arguments.has("TEXT")) {
    reader.feed(text + "\n");
  }
  for (const std::string& path : paths) {
    if (&path != paths.data()) {
      reader.feed("\n");
    }
    if (const Result<void> fed = feed_file(path, reader); !fed) {
      return pass_on(fed);
    }
  }
  return reader.finish();
}

Result<Explanation> explanation_of(const Arguments& arguments) {
  const Result<intake::Request> request = make_request(arguments);
  if (!request) {
    return pass_on(request);
  }
  return read_paste(arguments, request->rules).and_then([&](const intake::Paste& paste) -> Result<Explanation> {
    if (arguments.has("--text-only")) {
      return survey::explain_text(request->rules, paste);
    }
    Result<Explanation> explanation = survey::explain(*request, paste);
    return check_unchanged(request->files()).and_then([&] { return std::move(explanation); });
  });
}

Result<int> explain(const Arguments& arguments) {
  const Result<Explanation> explanation = explanation_of(arguments);
  if (!explanation) {
    return pass_on(explanation);
  }
  const std::string text = format_of(arguments) == "json" ? report::render_json(*explanation)
                                                          : report::render_text(*explanation, style_of(arguments));
  return write_output(arguments, text).map([&] { return status_of(arguments, explanation->report.findings); });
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
                {.name = "--text-only", .help = "look at nothing on this machine: the error comes from another"}},
               launch_options(),
               output_options(),
               {fail_on_option()}}),
          .run = explain};
}

}  // namespace symdoctor::cli
