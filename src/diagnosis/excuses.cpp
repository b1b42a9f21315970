#include "excuses.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/diagnosis/diagnose.h"

namespace symdoctor::diagnosis {
std::optional<Problem> past_a_limit(const LoadContext& context, const Fault& fault) {
  if (fault.miss.kind != MissKind::bad_file) {
    return std::nullopt;
  }
  const files::Outcome<const loader::ParsedFile*> image =
      context.disk().image(join_path(context.map.launch->cwd, fault.miss.library));
  if (!image || (*image)->file || (*image)->file.error().kind != elf::Defect::Kind::past_limit) {
    return std::nullopt;
  }
  const OwnedFile file = context.owned(fault.miss.library);
  Problem problem{.title = fmt::format("cannot read `{}`: {}", file.path, (*image)->file.error().detail),
                  .explanation = "The limit is symdoctor's, and not the loader's. What needs the file was not checked.",
                  .severity = Severity::warning,
                  .verdict = Verdict::unknown};
  problem.rule = k_past_a_limit;
  problem.objects = {file};
  problem.culprit = file;
  return problem;
}

Problem host_needed(const LoadContext& context, const Faults& faults) {
  const auto& [host, program, libraries] = *context.plan.absent_host;
  Problem problem{.title = fmt::format("`{}` is a plug-in for {}, and cannot be checked without it",
                                       base_name(context.plan.path), host),
                  .explanation =
                      "A plug-in takes symbols and libraries from the program that opens it, so what it misses alone "
                      "proves nothing.",
                  .severity = Severity::warning,
                  .verdict = Verdict::unknown};
  problem.rule = "general/host-needed";
  if (faults.front()->miss.kind == MissKind::library) {
    problem.explanation += " Where the host opens that library itself, pass its path as --open-global too.";
  }
  problem.objects = {context.owned(context.plan.path)};
  for (const Fault* fault : faults) {
    problem.misses.push_back(fault->miss);
  }
  problem.always = {advice("pass-host", "name the host",
                           shell_command({"symdoctor", "diagnose", context.plan.path, "--host", program}))};
  return problem;
}

}  // namespace symdoctor::diagnosis
