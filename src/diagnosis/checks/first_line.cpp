// A script that leads to no program, or to one that cannot be told.

#include "checks.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"

namespace symdoctor::diagnosis {

std::vector<Problem> first_line(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const auto& [script, command, is_started] : context.plan.bad_first_lines) {
    Problem& problem = problems.emplace_back(
        Problem{.evidence = {{"script", script, ""}}, .culprit = {context.disk().real_path(script)}});
    problem.objects = {problem.culprit};
    if (is_started) {
      const bool is_there = command.starts_with('/') && context.system.files().is_file(command);
      problem.cause = Cause::not_installed;
      problem.title = fmt::format("{} starts `{}`, which {}",
                                  script.empty() ? "the image" : fmt::format("`{}`", base_name(script)), command,
                                  is_there                   ? "is not executable"
                                  : command.starts_with('/') ? "does not exist"
                                  : command.starts_with('-') ? "is no module"
                                                             : "is not on PATH");
      problem.evidence.resize(script.empty() ? 0 : 1);
      problem.objects = {{script.empty() ? command : problem.culprit.path}};
      problem.culprit = problem.objects.front();
      problem.always = {is_there
                            ? advice("make-executable", "make it executable", shell_command({"chmod", "+x", command}))
                            : advice("restore-program", "install it, or correct the command")};
    } else if (command.empty()) {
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
  if (const std::string& script = context.plan.wrapper; !context.plan.not_followed.empty()) {
    problems.push_back({.title = fmt::format("`{}` cannot be followed to its program: {}", base_name(script),
                                             context.plan.not_followed),
                        .explanation = "Only the shell or the launcher itself was checked.",
                        .culprit = context.owned(script),
                        .always = {advice("run-it", "start it, and have its loads watched",
                                          shell_command({"symdoctor", "run", "--", context.plan.path}))},
                        .severity = Severity::warning,
                        .verdict = Verdict::unknown,
                        .rule = "general/script-not-followed",
                        .objects = {context.owned(script)}});
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
