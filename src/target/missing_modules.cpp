#include "missing_modules.h"

#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::target {
namespace {

using Proof = FailedImport::Proof;

std::optional<FailedImport> lost_file(const System& system, const python::Interpreter& python,
                                      const python::MissingModule& missing, const Package& package) {
  const std::string root = system.disk().real_path(python::position_of(python, missing.importer).root);
  const std::string stem = join_path(root, replace_all(missing.module, ".", "/"));
  for (const std::string& path : system.records.files_of(package)) {
    const bool is_the_module = path == stem + ".py" || path == stem + "/__init__.py" ||
                               (path.starts_with(stem + ".") && path.ends_with(".so"));
    if (is_the_module && !system.files().is_file(path)) {
      return FailedImport{.proof = Proof::lost_file, .missing = missing, .lost = {path, package}};
    }
  }
  return std::nullopt;
}

// The distribution may not be installed, so only its name can tell: `dateutil` is in python-dateutil, `yaml` in PyYAML.
bool may_provide(const rules::RuleSet& rules, const std::string& distribution, const std::string& module) {
  const std::string name = normal_package_name(distribution);
  const std::string plain = normal_package_name(module);
  return contains("-" + name + "-", "-" + plain + "-") || name == "py" + plain ||
         glob_matches(rules::cell_of(rules, "distributions", module).value_or(""), name);
}

}  // namespace

std::optional<FailedImport> prove_missing(const System& system, const python::Interpreter& python,
                                          const python::MissingModule& missing) {
  if (!missing.foreign_file.empty() || python::is_left_out(python, missing.module)) {
    return FailedImport{.proof = missing.foreign_file.empty() ? Proof::left_out : Proof::foreign_file,
                        .missing = missing};
  }
  for (const std::string& folder : contains(missing.module, ".") ? python.search_path : std::vector<std::string>()) {
    for (const std::string& suffix : python.extension_suffixes) {
      if (const std::string file = join_path(folder, replace_all(missing.module, ".", "/") + suffix);
          system.files().is_file(file)) {
        return FailedImport{.proof = Proof::hidden, .missing = missing, .lost = system.owned(file)};
      }
    }
  }
  const std::optional<Package> importer =
      missing.importer.empty() ? std::nullopt : system.owned(missing.importer).package;
  if (!importer) {
    return std::nullopt;
  }
  std::optional<FailedImport> failed = lost_file(system, python, missing, *importer);
  std::vector<std::string> places = python.site_folders;
  places.push_back(python.prefix);
  for (const Requirement& requirement : importer->requirements) {
    if (!failed && may_provide(system.rules, requirement.name, missing.module)) {
      const std::optional<Package> installed = system.records.find(requirement.name, places);
      failed = installed
                   ? lost_file(system, python, missing, *installed)
                   : FailedImport{.proof = Proof::absent_requirement, .missing = missing, .requirement = requirement};
    }
  }
  return failed;
}

}  // namespace symdoctor::target
