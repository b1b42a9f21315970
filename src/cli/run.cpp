#include <cerrno>

#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/run/run.h"

namespace symdoctor::cli {
namespace {

// A job of many hours must not end in "cannot write the report".
void check_output(const Arguments& arguments) {
  const std::string path = arguments.value("--output");
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (!path.empty() && path != "-" && access(exists ? path.c_str() : std::string(dir_name(path)).c_str(), W_OK) != 0) {
    fail("cannot write `{}`: {}", path, files::describe(static_cast<std::errc>(errno)));
  }
}

int run_and_report(const Arguments& arguments) {
  check_output(arguments);
  const Question question = read_launch_options(arguments);
  const loader::Launch& launch = question.system.launch;
  const std::vector<std::string> command = arguments.values("COMMAND");
  const process::TracedEnding ending =
      or_throw(process::run_traced({command, launch.environment, arguments.has("--cwd") ? launch.cwd : ""}));
  const Run run = run::diagnose_run(question.system, command, ending);
  const Result<void> written = caught([&] { print(arguments, run, STDERR_FILENO); });
  // The status stays the command's when it has failed, or when it has only closed our stderr.
  if (!written && arguments.has("--output")) {
    if (ending.ending.succeeded()) {
      throw Error(written.error());
    }
    report_error({}, written.error());
  }
  return process::end_like(ending.ending);
}

}  // namespace

Command run_command() {
  const std::vector<Option> launch = those_where(launch_options(), [](const Option& option) {
    return option.name == "--env" || option.name == "--cwd" || option.name == "--rules";
  });
  return {.name = "run",
          .summary = "Run it, watch what it really loads, and diagnose the failure.",
          .examples = {"symdoctor run -- python train.py", "symdoctor run --json -o report.json -- ./app --its-option"},
          .options = combined(
              {{{.name = "COMMAND", .help = "the program and its arguments", .repeats = true, .is_required = true}},
               launch,
               output_options()}),
          .run = run_and_report,
          .error_status = 125,
          .stream = STDERR_FILENO,
          .takes_a_command_line = true};
}

}  // namespace symdoctor::cli
