// An extension module takes Python's C API from the interpreter that imports it, and this is not the one it was built
// for.

#include "causes.h"
#include "fixes/fixes.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

bool is_python_api(const Fault* fault) {
  return glob_matches("Py[A-Z_]*", fault->miss.symbol) || glob_matches("_Py[A-Z_]*", fault->miss.symbol);
}

// "3.9" of "libpython3.9.so.1.0" and of "x.cpython-39-x86_64-linux-gnu.so".
std::string version_in_name(std::string_view name) {
  for (const char* pattern : {"libpython3.{minor:#}*", "*.cpython-3{minor:#}*"}) {
    if (const std::optional<Captures> captures = glob_captures(pattern, name)) {
      return "3." + captures->at("minor");
    }
  }
  return "";
}

std::optional<ObjectId> python_in(const LoadContext& context) {
  const ObjectId* found = first_where(
      context.map.global_scope, [&](ObjectId id) { return elf::exports(*context.object(id).file, "Py_Initialize"); });
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Faults faults_for_another_python(const LoadContext& context, const FaultGroup& group) {
  if (group.kind == MissKind::symbol && !group.provider) {
    return those_where(group.faults, is_python_api);
  }
  const std::string& library = group.first().miss.library;
  const bool is_other = group.kind == MissKind::library && library.starts_with("libpython3.") && context.plan.python &&
                        python_in(context) && version_in_name(library) != context.plan.python->version;
  return is_other ? group.faults : Faults();
}

// A file from outside the environment was put there for another one.
void add_how_it_got_here(const LoadContext& context, const std::string& path, Problem& problem) {
  const python::Interpreter& python = *context.plan.python;
  if (is_under(path, context.disk().real_path(python.user_site)) && !python.user_site.empty()) {
    problem.explanation +=
        " It is in the user site, which every Python of this version searches before its own packages.";
    problem.fallbacks.insert(
        problem.fallbacks.begin(),
        advice("ignore-user-site", "keep the user site out of this environment", "export PYTHONNOUSERSITE=1"));
  }
  for (const std::string_view entry : fields(value_of(context.map.launch->environment, "PYTHONPATH"), ":")) {
    if (!is_under(path, python.prefix) &&
        is_under(path, context.disk().real_path(join_path(context.map.launch->cwd, entry)))) {
      problem.explanation += fmt::format(" It is found through `{}` on PYTHONPATH, outside this environment.", entry);
      return;
    }
  }
}

}  // namespace

std::optional<Problem> wrong_interpreter(const LoadContext& context, const FaultGroup& group) {
  Faults faults = faults_for_another_python(context, group);
  const std::optional<ObjectId> interpreter = faults.empty() ? std::nullopt : python_in(context);
  // A program that embeds Python and forgot to link it is no case for this.
  if (faults.empty() || (!interpreter && &context.load == &context.map.loads.front())) {
    return std::nullopt;
  }
  const std::string name = context.name(group.needer);
  Problem problem{.cause = Cause::wrong_interpreter,
                  .faults = std::move(faults),
                  .culprit = context.owned(context.path(group.needer))};
  if (!interpreter) {
    problem.title = fmt::format("`{}` takes symbols from Python, and its host is not Python", name);
    problem.explanation = "A Python extension gets these from the interpreter that imports it.";
    problem.fallbacks = {advice("pass-python", "name the interpreter with --python, and leave out --host")};
    return problem;
  }
  const std::string here = context.plan.python ? "Python " + context.plan.python->version : "this Python";
  const std::string built_for = version_in_name(group.kind == MissKind::library ? group.first().miss.library : name);
  const bool is_tag_right = built_for.empty() || here.ends_with(built_for);
  problem.title = is_tag_right
                      ? fmt::format("`{}` was built for another Python than {}", name, here)
                      : fmt::format("`{}` was built for Python {}, and is opened by {}", name, built_for, here);
  problem.explanation =
      "Python's C API changes from one version to the next, so a compiled module fits only the Python that it was "
      "built for.";
  problem.evidence = {file_row(context, "python", context.path(*interpreter),
                               {group.kind == MissKind::symbol ? verdict_on(false, problem.faults) : ""})};
  problem.proves_mismatch = is_tag_right;  // A package may ship files for several Pythons, and open only the right one.
  problem.fallbacks = ways_to_reinstall(context, problem.culprit.package);
  problem.fallbacks.push_back(rebuild_fix(context, group.needer, "with " + here));
  if (context.plan.python) {
    add_how_it_got_here(context, problem.culprit.path, problem);
  }
  return problem;
}

}  // namespace symdoctor::diagnosis
