#include "gaps.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/target/target.h"

namespace symdoctor::target {
namespace {

using Action = packages::PackageRequest::Action;

Finding finding_of(Cause cause, std::string title, std::string explanation) {
  Finding finding;
  finding.cause = cause;
  finding.rule = general_rule(cause);
  finding.title = std::move(title);
  finding.explanation = std::move(explanation);
  return finding;
}

Fix reinstall(const Request& request, const python::Interpreter& python, const Package& package) {
  // The package may lie in a folder of another interpreter's, which is the very fault. This one must do the work.
  Package here = package;
  if (package.manager == Manager::pip || package.manager == Manager::uv) {
    here.place = is_in(python.site_folders, package.place) || python.site_folders.empty() ? package.place
                                                                                          : python.site_folders.back();
  }
  const packages::Installer installer =
      packages::installer_of(request.files(), install_context(request, &python), here);
  const bool is_python_index = installer.manager == Manager::pip || installer.manager == Manager::uv;
  Fix fix{"reinstall", FixKind::package,  fmt::format("reinstall {} for Python {}", package.name, python.version),
          {},          FixStatus::likely, {},
          {}};
  packages::PackageRequest order{Action::reinstall, {package.name}, is_python_index, {}, {}};
  if (package.is_editable || package.is_self_built) {
    fix = {"rebuild", FixKind::rebuild,  fmt::format("rebuild {} for Python {}", package.name, python.version),
           {},        FixStatus::manual, {},
           {}};
    if (package.source.empty()) {
      return fix;
    }
    order = {Action::rebuild, {package.source}, true, {}, {}};
    if (package.is_editable) {
      order.options = {"-e"};
    }
  } else if (is_python_index) {
    order.specs = {package.name + "==" + package.version};
  }
  fix.command = packages::spell(installer, order);
  return fix;
}

// The entry of PYTHONPATH through which a file is seen, if it is.
std::optional<Fix> drop_python_path_entry(const Request& request, const python::Interpreter& python,
                                          const python::MissingModule& missing) {
  const std::string root = python::position_of(python, missing.foreign_file).root;
  const std::vector<std::string_view> entries = split(value_of(request.launch.environment, "PYTHONPATH"), ":");
  std::vector<std::string> kept;
  for (const std::string_view entry : entries) {
    if (python::absolute_path(request.launch, entry) != root) {
      kept.emplace_back(entry);
    }
  }
  if (kept.size() == entries.size()) {
    return std::nullopt;
  }
  const EnvironmentChange change = {{"PYTHONPATH", kept.empty() ? std::nullopt : std::optional(join(kept, ":"))}};
  loader::Launch launch = request.launch;
  launch.environment = changed(launch.environment, change);
  const Result<python::Interpreter> without = python::read_interpreter(launch, python.executable);
  const std::optional<python::Module> other = without ? python::find_module(*without, missing.module) : std::nullopt;
  const bool has_own_copy = other && other->kind != python::Module::Kind::foreign;
  return Fix{"drop-python-path-entry",
             FixKind::environment,
             fmt::format("take {} out of PYTHONPATH{}", root, has_own_copy ? "" : ", and install the package here"),
             shell_command_for(change),
             has_own_copy ? FixStatus::likely : FixStatus::manual,
             change,
             {}};
}

Finding wrong_interpreter(const Request& request, const python::Interpreter& python,
                          const python::MissingModule& missing) {
  const std::string_view tag = python::tag_of(missing.foreign_file);
  const std::string ours = python.version + (python.is_free_threaded ? "t" : "");
  const std::string theirs = python::version_of_tag(tag);
  Finding finding = finding_of(
      Cause::wrong_interpreter,
      theirs.empty() || theirs == ours
          ? fmt::format("`{}` was built for {}, and this Python is {}", missing.module, tag,
                        python::tag_of(python.extension_suffixes[0]))
          : fmt::format("`{}` was built for Python {}, and this is Python {}", missing.module, theirs, ours),
      "Python imports only the extension modules whose file names carry its own tag, so it does not see this one.");
  if (!missing.is_fatal) {
    finding.severity = Severity::warning;
    finding.explanation += " The import goes on without it.";
  }
  finding.culprit = request.owned(missing.foreign_file);
  finding.objects = {missing.importer.empty() ? finding.culprit : request.owned(missing.importer)};
  finding.evidence = {
      {"found", missing.foreign_file, finding.culprit.package ? describe(*finding.culprit.package) : ""},
      {"python", python.executable, fmt::format("imports *{}", python.extension_suffixes[0])}};
  if (std::optional<Fix> drop = drop_python_path_entry(request, python, missing)) {
    finding.fixes.push_back(std::move(*drop));
  } else if (finding.culprit.package) {
    finding.fixes.push_back(reinstall(request, python, *finding.culprit.package));
  } else {
    finding.fixes.push_back({"rebuild",
                             FixKind::rebuild,
                             fmt::format("rebuild it with {}", python.executable),
                             {},
                             FixStatus::manual,
                             {},
                             {}});
  }
  finding.avoid = {"Do not rename the file: its code is for the other Python, and may crash this one."};
  return finding;
}

std::optional<Finding> lost_file(const Request& request, const python::Interpreter& python,
                                 const python::MissingModule& missing, const OwnedFile& importer,
                                 const Package& package) {
  const std::string root = request.disk().real_path(python::position_of(python, missing.importer).root);
  const std::string stem = join_path(root, replace_all(missing.module, ".", "/"));
  for (const std::string& path : request.records.files_of(package)) {
    const bool is_the_module = path == stem + ".py" || path == stem + "/__init__.py" ||
                               (path.starts_with(stem + ".") && path.ends_with(".so"));
    if (is_the_module && !request.files().is_file(path)) {
      Finding finding = finding_of(Cause::clobbered, fmt::format("the file of the module `{}` is gone", missing.module),
                                   "Its package installed it, and the import cannot do without it.");
      finding.culprit = {path, package};
      finding.objects = {importer};
      finding.evidence = {{"gone", path, describe(package)}};
      finding.fixes = {reinstall(request, python, package)};
      return finding;
    }
  }
  return std::nullopt;
}

Finding absent_requirement(const Request& request, const python::Interpreter& python,
                           const python::MissingModule& missing, const OwnedFile& importer,
                           const Requirement& requirement) {
  Finding finding = finding_of(
      Cause::not_installed,
      fmt::format("`{}` needs `{}`, which is not installed", importer.package->name, requirement.name),
      fmt::format("The package requires it, and imports `{}`, which is nowhere on this interpreter's sys.path.",
                  missing.module));
  finding.objects = {importer};
  const packages::Installer installer =
      packages::installer_of(request.files(), install_context(request, &python), *importer.package);
  const bool is_pip_syntax = importer.package->manager == Manager::pip || importer.package->manager == Manager::uv;
  const std::string spec = requirement.name + (is_pip_syntax ? requirement.constraint : "");
  finding.fixes = {{"install",
                    FixKind::package,
                    "install " + spec,
                    packages::spell(installer, {Action::install, {spec}, false, {}, {}}),
                    FixStatus::likely,
                    {},
                    {}}};
  return finding;
}

Finding left_out(const Request& request, const python::Interpreter& python, const python::MissingModule& missing) {
  Finding finding = finding_of(
      Cause::not_installed, fmt::format("this Python lacks the standard library's module `{}`", missing.module),
      "Python's build leaves a module out when the headers of the library that it wraps are not installed. Some "
      "distributions also ship such a module as a package of its own. No installer of Python packages supplies it.");
  finding.culprit = request.owned(python.executable);
  finding.objects = {missing.importer.empty() ? finding.culprit : request.owned(missing.importer)};
  finding.evidence = {{"not in", join_path(python.stdlib, "lib-dynload"), ""}};
  if (!finding.culprit.package) {
    finding.fixes = {{"rebuild-python",
                      FixKind::rebuild,
                      "install that library's development package, then build Python again",
                      {},
                      FixStatus::manual,
                      {},
                      {}}};
  } else if (finding.culprit.package->manager == Manager::conda) {
    finding.fixes = {reinstall(request, python, *finding.culprit.package)};
  } else {
    finding.fixes = {{"install",
                      FixKind::advice,
                      fmt::format("install the system's package that has `{}`", missing.module),
                      {},
                      FixStatus::manual,
                      {},
                      {}}};
  }
  return finding;
}

}  // namespace

std::optional<Finding> finding_for(const Request& request, const python::Interpreter& python,
                                   const python::MissingModule& missing) {
  if (!missing.foreign_file.empty()) {
    return wrong_interpreter(request, python, missing);
  }
  if (python::is_left_out(python, missing.module)) {
    return left_out(request, python, missing);
  }
  const OwnedFile importer = missing.importer.empty() ? OwnedFile() : request.owned(missing.importer);
  if (!importer.package) {
    return std::nullopt;
  }
  std::optional<Finding> finding = lost_file(request, python, missing, importer, *importer.package);
  std::vector<std::string> places = python.site_folders;
  places.push_back(python.prefix);
  for (const Requirement& requirement : importer.package->requirements) {
    // PyYAML has `yaml`, and python-dateutil has `dateutil`.
    if (!finding && contains(normal_package_name(requirement.name), normal_package_name(missing.module))) {
      const std::optional<Package> installed = request.records.find(requirement.name, places);
      finding = installed ? lost_file(request, python, missing, importer, *installed)
                          : absent_requirement(request, python, missing, importer, requirement);
    }
  }
  return finding;
}

}  // namespace symdoctor::target
