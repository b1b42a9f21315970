#include "failed_import.h"

#include <algorithm>

#include <array>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/inventory/pins.h"
#include "symdoctor/scan/scan.h"

namespace symdoctor::explain {
namespace {

constexpr std::size_t k_most_packages = 8;

// That of the option, else that of the environment which the files lie in, else the active one. Null when the text is
// from another machine.
Python python_for(const System& system, const target::Target& asked, const std::vector<std::string>& files) {
  std::string option = asked.python;
  for (const std::string& file : files) {
    if (contains(file, "-packages/") && !system.files().is_file(file)) {
      return asked.python.empty() ? nullptr : system.chosen_python(asked.python).value_or(nullptr);
    }
    option = option.empty() && contains(file, "-packages/")
                 ? python::interpreter_around(system.files(), file).value_or("")
                 : option;
  }
  // The files may be another environment's that the active Python has on its path.
  const Python active = system.chosen_python(asked.python).value_or(nullptr);
  const bool is_the_active_ones =
      active && all_of(files, [&](const std::string& file) {
        return !contains(file, "-packages/") || is_in(active->search_path, python::position_of(*active, file).root);
      });
  return is_the_active_ones ? active : system.chosen_python(option).value_or(nullptr);
}

std::optional<diagnosis::Grade> errors_only(const Finding& finding) {
  return finding.is_error() ? std::optional(diagnosis::Grade()) : std::nullopt;
}

// An error of the user's own code, or a module that is simply not installed, is no proof against a native package.
bool may_be_native(const paste::PythonFailure& failure) {
  const bool is_a_slip = any_glob_matches(
      {"NameError*", "SyntaxError*", "IndentationError*", "KeyError*", "IndexError*", "ZeroDivisionError*"},
      failure.exception);
  return failure.is_crash || (!failure.exception.empty() && !is_a_slip);
}

std::string top_of(const std::string& module) {
  return module.substr(0, module.find('.'));
}

// The failure came while a package was imported, or is of a kind that a wrong version gives. A module that is simply
// absent is not, though a part of an installed package may be.
bool may_be_a_mismatch(const paste::PythonFailure& failure, const python::Interpreter& python) {
  if (failure.exception.starts_with("ModuleNotFoundError: No module named")) {
    return !failure.modules.empty() && python::find_module(python, top_of(failure.modules.back()));
  }
  return failure.is_crash ||
         any_glob_matches({"ImportError*", "AttributeError*", "*[Vv]ersion*", "*incompatib*"}, failure.exception) ||
         any_of(failure.files, [](const std::string& file) { return file.ends_with("/__init__.py"); });
}

// Python would import any folder of the working directory, such as `lib`. A message that has its name does not mean it.
bool is_a_mere_folder(const System& system, const python::Interpreter& python, const std::string& name) {
  const std::optional<python::Module> found =
      python::is_module_name(name) ? python::find_module(python, name, system.launch.cwd) : std::nullopt;
  return found && found->file.empty() && !python::find_module(python, name);
}

// The outermost module of the package among the files. A package need not import all its parts.
std::optional<std::string> entered_in(const std::vector<std::string>& files, const python::Interpreter& python,
                                      const std::string& package) {
  for (const std::string& file : files) {
    if (std::string module = python::position_of(python, file).module; top_of(module) == package) {
      return module;
    }
  }
  return std::nullopt;
}

std::vector<target::LaunchPlan> plans_for(const System& system, const target::Target& asked, const Python& python,
                                          const std::vector<std::string>& modules) {
  std::vector<target::LaunchPlan> plans;
  for (const std::string& module : modules) {
    if (auto plan = python::is_module_name(module) && plans.size() < k_most_packages
                        ? target::module_target(system, asked, python, module)
                        : failure("")) {
      plans.push_back(std::move(*plan));
    }
  }
  return plans;
}

// The likeliest breached pin or altered file, for packages whose files show no fault.
Report first_suspect(const System& system, const std::vector<target::LaunchPlan>& targets,
                     const std::vector<std::string>& packages, const paste::PythonFailure& failure) {
  Report report = diagnosis::diagnose(system, targets, {.suspects_pins = true, .policy = errors_only});
  // What others ask of a package counts only where the text does not show who was using it.
  std::erase_if(report.findings, [&](const Finding& finding) {
    return finding.confidence == Confidence::possible && !failure.files.empty();
  });
  // The innermost package comes first, unless the text names the other side of a pin too.
  std::stable_partition(report.findings.begin(), report.findings.end(), [&](const Finding& finding) {
    const std::string name =
        finding.culprit.package ? replace_all(lower(finding.culprit.package->name), "-", "_") : "?";
    return is_in(packages, name) || contains(lower(failure.exception), name);
  });
  report.findings.resize(std::min<std::size_t>(report.findings.size(), 1));
  std::erase_if(report.targets, [&](const TargetReport& target) {
    return report.findings.empty() || !is_in(report.findings.front().breaks, target.module);
  });
  for (TargetReport& target : report.targets) {
    const python::Interpreter& python = *targets.front().python;
    if (entered_in(failure.files, python, target.module) && !entered_in(failure.importing, python, target.module)) {
      target.verdict = Verdict::fails_later;
    }
  }
  return report;
}

}  // namespace

void aim_at_environment(const System& system, const target::Target& asked, const paste::PythonFailure& failure,
                        Finding& finding) {
  const bool is_from_here = any_of(failure.files, [](const std::string& file) { return contains(file, "-packages/"); });
  const Python python = is_from_here || !asked.python.empty() ? python_for(system, asked, failure.files) : nullptr;
  std::vector<Fix> aimed;
  for (Fix fix : python ? finding.fixes : std::vector<Fix>()) {
    std::optional<PackageChange>& change = fix.change.packages;
    const std::optional<Package> package =
        change && !change->request.specs.empty() && realm_of(change->installer.manager) != Realm::system
            ? inventory::find_installed(system, python.get(), name_in_spec(change->request.specs.front()))
            : std::nullopt;
    if (change && package && realm_of(package->manager) == realm_of(change->installer.manager) &&
        !package->is_irreplaceable()) {
      change->installer = packages::installer_of(system.files(), system.install_context(python.get()), *package);
    } else if (package) {
      continue;
    }
    aimed.push_back(std::move(fix));
  }
  finding.fixes = python ? aimed : finding.fixes;
}

std::optional<Report> diagnose_failure(const System& system, const target::Target& asked,
                                       const paste::PythonFailure& failure) {
  Python python = may_be_native(failure) ? python_for(system, asked, failure.files) : nullptr;
  if (!python) {
    return std::nullopt;
  }
  std::vector<std::string> modules;
  std::vector<std::string> strays;
  for (auto file = failure.files.rbegin(); file != failure.files.rend(); ++file) {
    const python::Position position =
        system.files().is_file(*file) ? python::position_of(*python, *file) : python::Position();
    const bool is_on_the_path = is_in(python->search_path, position.root);
    if (position.root != python->stdlib && (is_on_the_path || !position.package.empty()) && !position.module.empty()) {
      add_once(modules, top_of(position.module));
      strays.resize(strays.size() +
                        (is_on_the_path || is_in(strays, position.root) || position.root == system.launch.cwd ? 0 : 1),
                    position.root);
    }
  }
  for (const std::string& module : failure.modules) {
    if (const std::string top = top_of(module); !is_a_mere_folder(system, *python, top)) {
      add_once(modules, top);
    }
  }
  // The process that failed had these folders on its path, though this shell has not.
  const std::string_view old_path = value_of(system.launch.environment, "PYTHONPATH");
  const System there =
      strays.empty() ? system
                     : system.with({.variables = {{"PYTHONPATH", join(strays, ":") + (old_path.empty() ? "" : ":") +
                                                                     std::string(old_path)}}});
  python = there.python_at(python->executable, python->chosen_by).value_or(python);
  std::vector<target::LaunchPlan> targets = plans_for(there, asked, python, modules);
  const auto policy = [&](const Finding& finding) {
    const bool is_about_absence =
        is_in(std::array{Cause::not_installed, Cause::wrong_interpreter, Cause::clobbered, Cause::shadowed},
              finding.cause) &&
        finding.misses.empty();
    // The last exception of a chain is often a wrapper's own.
    const bool is_plain_absence = failure.exception.starts_with("ModuleNotFoundError: No module named");
    return is_plain_absence && !is_about_absence ? std::nullopt : errors_only(finding);
  };
  Report report = diagnosis::diagnose(there, targets, {.policy = policy});
  const std::vector<std::string> entered = mapped(modules, [&](const std::string& package) {
    return entered_in(failure.importing, *python, package).value_or(package);
  });
  if (report.findings.empty() && entered != modules) {
    targets = plans_for(there, asked, python, entered);
    report = diagnosis::diagnose(there, targets, {.policy = policy});
  }
  if (report.findings.empty() && may_be_a_mismatch(failure, *python)) {
    report = first_suspect(there, targets, modules, failure);
  }
  if (report.findings.empty() && failure.is_crash && (targets.empty() || failure.files.empty())) {
    report = scan::scan(there, {.python = python->executable}, {}).value_or(Scan()).report;
    const Evidence row{"found by", "a scan of " + python->prefix + ", since the text names no package"};
    diagnosis::apply_policy(
        [&row](const Finding& finding) {
          return finding.is_error() ? std::optional(diagnosis::Grade{.seen = {row}}) : std::nullopt;
        },
        report);
    report.assumptions.clear();
  }
  std::erase_if(report.targets, [](const TargetReport& target) { return target.verdict <= Verdict::unknown; });
  if (!strays.empty()) {
    report.assumptions.push_back(fmt::format("{} was on PYTHONPATH, as the traceback shows", listed(strays)));
  }
  return report.findings.empty() ? std::nullopt : std::optional(std::move(report));
}

}  // namespace symdoctor::explain
