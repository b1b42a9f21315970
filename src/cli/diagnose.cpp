#include "symdoctor/diagnosis/diagnose.h"

#include "accidents.h"
#include "commands.h"
#include "gate.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/report/json.h"
#include "symdoctor/report/text.h"
#include "symdoctor/run/check.h"

namespace symdoctor::cli {
namespace {

Result<int> diagnose(const Arguments& arguments) {
  const Result<Question> question = read_launch_options(arguments);
  if (!question) {
    return pass_on(question);
  }
  std::vector<target::LaunchPlan> targets;
  std::vector<std::string> names = arguments.values("TARGET");
  if (names.empty() && question->target.process) {
    names = {question->target.process->program};
  } else if (names.empty()) {
    const std::vector<std::string>& command = question->system.command;
    const Result<target::LaunchPlan> started =
        command.empty() ? failure("`diagnose` needs a TARGET; see `symdoctor diagnose --help`")
                        : target::command_target(question->system, question->target, command);
    if (!started) {
      return pass_on(started);
    }
    targets.push_back(*started);
  }
  for (const std::string& name : names) {
    const Result<std::vector<target::LaunchPlan>> found =
        target::find_targets(question->system, question->target, name);
    if (!found) {
      return pass_on(found);
    }
    append(targets, *found);
  }
  const bool is_json = format_of(arguments) == "json";
  Report report =
      diagnosis::diagnose(question->system, targets, {.objects = is_json, .bindings = arguments.has("--bindings")});
  if (const Result<void> steady = check_unchanged(question->system.files()); !steady) {
    return pass_on(steady);
  }
  if (const Result<void> tried =
          arguments.has("--check") ? run::check_targets(question->system, targets, report) : Result<void>();
      !tried) {
    return pass_on(tried);
  }
  // With nothing else to say, there is no report.
  if (targets.size() == 1 && report.findings.size() == 1 && report.findings.front().rule == diagnosis::k_past_a_limit) {
    return failure("{}", report.findings.front().title);
  }
  if (const Result<void> accepted = accept_findings(arguments, report); !accepted) {
    return pass_on(accepted);
  }
  std::optional<std::string> text = render_in_other_format(arguments, report);
  if (!text) {
    text = is_json ? report::render_json(report) : report::render_text(report, style_of(arguments));
  }
  return write_output(arguments, *text).map([&] { return status_of(arguments, report); });
}

}  // namespace

Command diagnose_command() {
  return {
      .name = "diagnose",
      .summary = "Will this load? If not, what is at fault and how do I fix it?",
      .examples = {"symdoctor diagnose torch", "symdoctor diagnose libtorch_cpu.so",
                   "symdoctor diagnose ./plugin.so --host ./app",
                   "symdoctor diagnose /usr/bin/app --root ./image --json"},
      .options = combined({{{.name = "TARGET",
                             .help = "a file, a library's name, a Python module or distribution, or a program on PATH",
                             .repeats = true},
                            {.name = "--check", .help = "also try the real import or load, in a child process"}},
                           launch_options(),
                           {with_option(), system_option()},
                           gate_options(),
                           {{.name = "--bindings", .help = "list where every symbol binds", .group = "Output"}}}),
      .run = diagnose};
}

}  // namespace symdoctor::cli
