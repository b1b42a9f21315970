// A script whose `#!` line leads to no program.

#include "checks.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::diagnosis {

std::vector<Problem> first_line(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const auto& [script, command] : context.plan.bad_first_lines) {
    Problem& problem = problems.emplace_back(
        Problem{.evidence = {{"script", script, ""}}, .culprit = {context.disk().real_path(script)}});
    problem.objects = {problem.culprit};
    if (command.empty()) {
      problem.cause = Cause::bad_file;
      problem.severity = script.ends_with(".py") ? Severity::warning : Severity::error;  // `python script.py` works.
      problem.title = fmt::format("`{}` has Windows line endings", base_name(script));
      problem.explanation =
          "The kernel takes the carriage return for a part of the `#!` line, and so finds no such program.";
      problem.always = {
          advice("line-endings", "convert its line endings", shell_command({"sed", "-i", "s/\\r$//", script}))};
      problem.always.front().status = FixStatus::likely;
    } else if (command.starts_with('/')) {
      problem.cause = Cause::not_installed;
      problem.title = fmt::format("`{}` is run by `{}`, which does not exist", base_name(script), command);
      problem.explanation = "Its `#!` line names that program. Moving an environment does this to every script in it.";
      problem.always = {
          advice("restore-interpreter",
                 "install that program, or change the line; move a moved environment back, or make it anew")};
    } else {
      problem.cause = Cause::not_installed;
      problem.title = fmt::format("`{}` is run by `{}`, which is not on PATH", base_name(script), command);
      problem.explanation = "Its `#!` line asks `env` for a program of that name.";
      problem.always = {
          advice("install-interpreter", contains(command, " ")
                                            ? "write `env -S`, so that the rest of the line is split into words"
                                            : fmt::format("install {}, or put its folder on PATH", command))};
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
