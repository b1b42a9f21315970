#include "symdoctor/diagnosis/diagnose.h"

#include "accidents.h"
#include "commands.h"
#include "gate.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/run/check.h"

namespace symdoctor::cli {
namespace {

int diagnose(const Arguments& arguments) {
  const Question question = read_launch_options(arguments);
  const System& system = question.system;
  std::vector<target::LaunchPlan> targets;
  std::vector<std::string> names = arguments.values("TARGET");
  if (names.empty() && question.target.process) {
    names = {question.target.process->program};
  } else if (names.empty() && system.command.empty()) {
    fail("`diagnose` needs a TARGET; see `symdoctor diagnose --help`");
  } else if (names.empty()) {
    targets.push_back(or_throw(target::command_target(system, question.target, system.command)));
  }
  for (const std::string& name : names) {
    append(targets, or_throw(target::find_targets(system, question.target, name)));
  }
  Report report =
      diagnosis::diagnose(system, targets, {.objects = wants_json(arguments), .bindings = arguments.has("--bindings")});
  check_unchanged(system.files());
  if (arguments.has("--check")) {
    or_throw(run::check_targets(system, targets, report));
  }
  // With nothing else to say, there is no report.
  if (targets.size() == 1 && report.findings.size() == 1 && report.findings.front().rule == diagnosis::k_past_a_limit) {
    fail("{}", report.findings.front().title);
  }
  accept_findings(arguments, report);
  if (!print_in_other_format(arguments, report)) {
    print(arguments, report);
  }
  return status_of(arguments, report);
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
