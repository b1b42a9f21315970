#include "symdoctor/query/env.h"

#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/run/check.h"

namespace symdoctor::cli {
namespace {

EnvReport checked_env(const Question& question, const std::vector<std::string>& modules) {
  EnvReport env = or_throw(query::survey_env(question.system, question.target));
  for (const std::string& module : modules) {
    const auto targets = or_throw(target::find_targets(question.system, question.target, module));
    Report report = diagnosis::diagnose(question.system, targets);
    or_throw(run::check_targets(question.system, targets, report));
    std::erase_if(report.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    diagnosis::merge(env.report, report);
  }
  rank(env.report.findings);
  return env;
}

int show_env(const Arguments& arguments) {
  const Question question = read_launch_options(arguments);
  Result<EnvReport> listed = caught([&] { return checked_env(question, arguments.values("--check")); });
  check_unchanged(question.system.files());
  const EnvReport env = or_throw(std::move(listed));
  if (format_of(arguments) == "markdown") {
    write_output(arguments, report::render_env_markdown(env, style_of(arguments)));
  } else {
    print(arguments, env);
  }
  return status_of(arguments, env.report.findings);
}

}  // namespace

Command env_command() {
  return {
      .name = "env",
      .summary = "Which Python, torch, CUDA and libstdc++ are here, and do they agree?",
      .examples = {"symdoctor env", "symdoctor env --python .venv", "symdoctor env --format markdown"},
      .options = combined(
          {{{.name = "--check", .value = "MODULE", .help = "also try the real import of this module", .repeats = true}},
           launch_options(),
           output_options({"markdown"}),
           {fail_on_option()}}),
      .run = show_env};
}

}  // namespace symdoctor::cli
