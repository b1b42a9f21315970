#include "symdoctor/query/env.h"

#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/report/env.h"
#include "symdoctor/run/check.h"

namespace symdoctor::cli {
namespace {

Result<EnvReport> with_check(const Question& question, const std::vector<std::string>& modules, EnvReport env) {
  for (const std::string& module : modules) {
    const auto targets = target::find_targets(question.system, question.target, module);
    Report report = targets ? diagnosis::diagnose(question.system, *targets) : Report();
    if (const Result<void> tried = targets ? run::check_targets(question.system, *targets, report) : pass_on(targets);
        !tried) {
      return pass_on(tried);
    }
    std::erase_if(report.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
    diagnosis::merge(env.report, report);
  }
  rank(env.report.findings);
  return env;
}

Result<int> show_env(const Arguments& arguments) {
  const Result<EnvReport> env = read_launch_options(arguments).and_then([&](const Question& question) {
    Result<EnvReport> listed = query::survey_env(question.system, question.target).and_then([&](EnvReport found) {
      return with_check(question, arguments.values("--check"), std::move(found));
    });
    return check_unchanged(question.system.files()).and_then([&] { return std::move(listed); });
  });
  if (!env) {
    return pass_on(env);
  }
  const std::string format = format_of(arguments);
  const std::string text = format == "json"       ? report::render_env_json(*env)
                           : format == "markdown" ? report::render_env_markdown(*env, style_of(arguments))
                                                  : report::render_env_text(*env, style_of(arguments));
  return write_output(arguments, text).map([&] { return status_of(arguments, env->report.findings); });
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
