// A launch of which the model has nothing to say.

#include "checks.h"
#include "symdoctor/base/path.h"

namespace symdoctor::diagnosis {

std::vector<Problem> beyond_the_model(const LoadContext& context) {
  const std::string_view name = base_name(context.plan.path);
  Problem problem{.severity = Severity::warning, .verdict = Verdict::unknown};
  if (!context.map.unmodelled_machine.empty()) {
    problem.title =
        fmt::format("`{}` is for {}, whose loader symdoctor does not model", name, context.map.unmodelled_machine);
    problem.explanation = "It models x86-64, i386 and aarch64.";
  } else if (context.map.lacks_a_loader) {
    problem.title = fmt::format("there is no loader in the usual places that could open `{}`", name);
    problem.explanation = "Name the program that opens it with --host.";
  }
  if (problem.title.empty() && !context.plan.unreadable.empty()) {
    problem.title = "cannot read " + context.plan.unreadable.front();
    problem.explanation = "What it imports was not checked. If Python cannot read it either, the import fails.";
    problem.rule = "general/unreadable-source";
  }
  return problem.title.empty() ? std::vector<Problem>() : std::vector{problem};
}

}  // namespace symdoctor::diagnosis
