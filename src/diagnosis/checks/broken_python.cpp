// An interpreter that cannot start, or an environment that it no longer fits.

#include <algorithm>

#include "checks.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::diagnosis {
namespace {

Problem broken(const LoadContext& context, std::string title, std::string explanation) {
  const OwnedFile python = context.owned(context.plan.python->executable);
  return {.cause = Cause::broken_python,
          .title = std::move(title),
          .explanation = std::move(explanation),
          .culprit = {python.path},
          .objects = {{python.path}}};
}

// Installers write the interpreter's whole path into each script. Empty when those lead here, or there are none.
std::string former_prefix(const LoadContext& context, const std::string& prefix) {
  const files::FileSystem& files = context.system.files();
  for (const std::string& script : files.find(prefix, "bin/pip*")) {
    const files::Contents text = files.read_or_empty(script);
    const std::string python(text.bytes.starts_with("#!/") ? fields(text.bytes.substr(2, 255)).front() : "");
    if (python::is_interpreter_name(base_name(python)) && !files.status(python)) {
      return std::string(dir_name(dir_name(python)));
    }
  }
  return "";
}

}  // namespace

std::vector<Problem> broken_python(const LoadContext& context) {
  const python::Interpreter* python = context.plan.python.get();
  const files::FileSystem& files = context.system.files();
  if (python == nullptr || !python::is_interpreter_name(base_name(context.plan.launch.executable))) {
    return {};
  }
  if (const std::string_view home = value_of(context.plan.launch.environment, "PYTHONHOME");
      !home.empty() && files.find(python->stdlib, "os.py*").empty()) {
    Problem problem = broken(
        context, fmt::format("Python cannot start: PYTHONHOME is `{}`, which has no Python {}", home, python->version),
        "Python looks for its standard library there, and nowhere else.");
    problem.trials = {environment_fix("unset-python-home", "unset PYTHONHOME", {{"PYTHONHOME", std::nullopt}})};
    problem.fallbacks = problem.trials;
    return {problem};
  }
  const bool has_own_site = first_where(python->site_folders, [python](const std::string& site) {
                              return is_under(site, python->prefix);
                            }) != nullptr;
  if (const auto sites = has_own_site || python->prefix == python->base_prefix
                             ? std::vector<std::string>()
                             : files.find(python->prefix, "lib/python*/site-packages");
      !sites.empty()) {
    Problem problem =
        broken(context,
               fmt::format("this virtual environment was made for {}, but its Python is now {}",
                           base_name(dir_name(sites.front())), python->version),
               "The Python that it links to was upgraded, and does not see the packages that are installed in it.");
    problem.always = {advice("new-environment", "make the environment anew, and install its packages again")};
    return {problem};
  }
  const bool is_the_target =
      context.disk().real_path(context.plan.path) == context.disk().real_path(python->executable);
  if (const std::string former =
          is_the_target && python::is_environment(files, python->prefix) ? former_prefix(context, python->prefix) : "";
      !former.empty()) {
    Problem problem =
        broken(context, fmt::format("this environment was moved from `{}`, so its scripts do not start", former),
               "Each script in `bin` names the old place on its first line. `python -m NAME` still works.");
    problem.severity = Severity::warning;
    problem.always = {
        advice("move-back", "move it back, or make it anew here", shell_command({"mv", "-T", python->prefix, former}))};
    return {problem};
  }
  return {};
}

}  // namespace symdoctor::diagnosis
