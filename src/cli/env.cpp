#include "symdoctor/query/env.h"

#include "accidents.h"
#include "commands.h"
#include "launch_options.h"
#include "output.h"
#include "symdoctor/report/env.h"

namespace symdoctor::cli {
namespace {

Result<int> show_env(const Arguments& arguments) {
  const Result<EnvReport> env = read_launch_options(arguments).and_then([](const Question& question) {
    Result<EnvReport> listed = query::survey_env(question.system, question.target);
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
  return {.name = "env",
          .summary = "Which Python, torch, CUDA and libstdc++ are here, and do they agree?",
          .examples = {"symdoctor env", "symdoctor env --python .venv", "symdoctor env --format markdown"},
          .options = combined({launch_options(), output_options({"markdown"}), {fail_on_option()}}),
          .run = show_env};
}

}  // namespace symdoctor::cli
