#include "ask_rules.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/lists.h"

namespace symdoctor::diagnosis {
namespace {

rules::Facts facts_of(const LoadContext& context, const Problem& problem, bool has_verified_fix) {
  const packages::InstallContext where = context.system.install_context(context.plan.python.get());
  return {.is_seen = true,
          .cause = problem.cause,
          .has_verified_fix = has_verified_fix,
          .provider = problem.provider ? context.path(*problem.provider) : "",
          .provider_package = problem.provider ? context.package(*problem.provider) : std::nullopt,
          .newest = problem.newest,
          .twin = problem.twin,
          .python = context.plan.python ? context.plan.python->version : "",
          .machine = elf::machine_name(context.map.runtime.header),
          .variables = &context.system.launch.environment,
          .installed = [&context](std::string_view name) { return context.installed(name); },
          .exists = [&context](const std::string& path) { return context.system.files().status(path).has_value(); },
          .installers = context.packages.installers.get(
              where.python, [&] { return packages::installers_at(context.system.files(), where); }),
          .installer_of =
              [&context, where](const Package& package) {
                return packages::installer_of(context.system.files(), where, package);
              }};
}

}  // namespace

std::optional<rules::Advice> ask_rules(const LoadContext& context, const Problem& problem, bool has_verified_fix) {
  constexpr std::size_t k_most_asked = 16;
  rules::Facts facts = facts_of(context, problem, has_verified_fix);
  for (std::size_t i = 0; i < std::min(problem.faults.size(), k_most_asked); ++i) {
    const Fault& fault = *problem.faults[i];
    facts.miss = fault.miss;
    facts.miss.object = fault.needer ? context.path(*fault.needer) : "";
    // A library that Python code opens by name is a need of that code's package, not of the interpreter.
    if (const std::string& import = context.load.open.import;
        fault.needer == 0 && !import.empty() && context.plan.python) {
      const std::optional<python::Module> module =
          python::find_module(*context.plan.python, import.substr(0, import.find('.')));
      facts.miss.object = module && !module->file.empty() ? module->file : facts.miss.object;
    }
    facts.package = context.owned(facts.miss.object).package;
    if (std::optional<rules::Advice> advice = rules::advise(context.system.rules, facts)) {
      return advice;
    }
  }
  return std::nullopt;
}

OwnedFile culprit_of(const LoadContext& context, const Problem& problem, const std::optional<rules::Advice>& advice) {
  const std::optional<ObjectId> needer = problem.faults.empty() ? std::nullopt : problem.faults.front()->needer;
  // Where the disk shows a wrong or a damaged copy, that outranks whom a rule would blame.
  const bool is_settled = traits_of(problem.cause).settles_blame && !(advice && advice->leads);
  return advice && advice->blames_object && needer && (*needer != 0 || context.load.open.import.empty()) && !is_settled
             ? context.owned(context.path(*needer))
             : problem.culprit;
}

void take_advice(Finding& finding, const rules::Advice& advice) {
  finding.rule = advice.rule;
  finding.references = advice.references;
  finding.avoid = advice.avoid.empty() ? finding.avoid : advice.avoid;
  if (traits_of(finding.cause).wording != Wording::rule && !advice.leads) {
    const bool is_lesson = traits_of(finding.cause).wording == Wording::title;
    finding.explanation =
        (is_lesson || finding.explanation.empty() ? "" : finding.explanation + " ") + advice.explanation;
    return;
  }
  finding.title = advice.title;
  finding.explanation = advice.explanation;
  if (finding.cause == Cause::unexplained) {
    finding.cause = advice.cause;
    finding.confidence = std::max(advice.confidence, Confidence::likely);
  }
}

}  // namespace symdoctor::diagnosis
