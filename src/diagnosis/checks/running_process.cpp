// What --pid shows of the process itself.

#include "checks.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::diagnosis {

std::vector<Problem> running_process(const LoadContext& context) {
  const std::optional<target::RunningProcess>& process = context.plan.target.process;
  std::vector<Problem> problems;
  if (process && process->is_environment_lost) {
    problems.push_back(
        {.title = fmt::format("process {} has overwritten its environment, so its parent's was used in its place",
                              process->pid),
         .explanation = "setproctitle does that, in Ray, vLLM, gunicorn and Celery. If the process had a search path "
                        "of its own, a library "
                        "that is reported as not found may be found there.",
         .always = {advice("give-variables", "pass its variables with --env, or start it with SPT_NOENV=1")},
         .severity = Severity::warning,
         .rule = "general/environment-lost"});
  }
  if (process && !process->gone.empty()) {
    constexpr std::size_t k_most_listed = 10;
    const std::vector<std::string>& paths = process->gone;
    Problem& problem = problems.emplace_back(Problem{
        .cause = Cause::replaced_on_disk,
        .title = fmt::format(
            "process {} needs a restart: `{}`{} replaced or removed after it was loaded", process->pid,
            base_name(paths.front()),
            paths.size() == 1 ? " was" : fmt::format(" and {} were", count_of(paths.size() - 1, "other file"))),
        .explanation = "The process keeps the old code, and whatever it loads from now on has to bind to that. The old "
                       "files cannot "
                       "be read any more, so the rest of this report is about the files that are on the disk now.",
        .culprit = {paths.front(), context.system.records.owner(paths.front())},
        .always = {advice("restart", "restart the process; in a notebook, restart the kernel")},
        .severity = Severity::warning});
    for (std::size_t index = 0; index < std::min(paths.size(), k_most_listed); ++index) {
      problem.evidence.push_back(
          {context.system.files().is_file(paths[index]) ? "replaced" : "removed", paths[index], ""});
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
