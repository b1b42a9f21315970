// Files that a package's record lists and that are gone. People also delete what they do not need, so it is an error
// only for a package's `__init__.py`, and for a module or a library that the package's code names.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/elf/sections.h"

namespace symdoctor::diagnosis {
namespace {

// The package's own code, less its tests.
std::vector<files::Contents> sources_of(const LoadContext& context, const Package& package) {
  std::vector<files::Contents> texts;
  for (const std::string& path : context.system.records.files_of(package, ".py")) {
    if (path.ends_with(".py") && !contains(path.substr(package.place.size()), "test")) {
      texts.push_back(context.system.files().read_or_empty(path));
    }
  }
  return texts;
}

// An optional import stands in a `try` or a function, and so is indented.
bool imports_plainly(std::string_view source, const std::string& module) {
  const std::string_view leaf = std::string_view(module).substr(module.rfind('.') + 1);
  const std::string top = module.substr(0, module.find('.'));
  for (const std::string_view line : contains(source, leaf) ? fields(source, "\n") : std::vector<std::string_view>()) {
    const std::vector<std::string_view> words = fields(line.substr(0, line.find('#')), " .,()\r");
    if ((line.starts_with("from .") || line.starts_with("from " + top) || line.starts_with("import " + top)) &&
        is_in(words, leaf)) {
      return true;
    }
  }
  return false;
}

bool is_imported(const LoadContext& context, const std::vector<files::Contents>& sources, const std::string& module) {
  const auto names_it = [&](const loader::Load& load) {
    return load.object && !load.open.is_aside && !load.open.module.empty() &&
           load.open.on_failure == OnFailure::fatal &&
           contains(elf::section_named(context.bytes(*load.object), ".rodata"), module + '\0');
  };
  return std::any_of(context.map.loads.begin(), context.map.loads.end(), names_it) ||
         std::any_of(sources.begin(), sources.end(), [&](auto& text) { return imports_plainly(text.bytes, module); });
}

bool is_opened(const LoadContext& context, const std::vector<files::Contents>& sources, std::string_view name) {
  const std::string start(name.substr(0, std::min(name.find_first_of(".-"), name.find("_x86"))));
  const auto has = [&](const std::vector<std::string>& words) {
    return std::any_of(sources.begin(), sources.end(), [&](const files::Contents& text) {
      return first_where(words, [&](const std::string& word) { return contains(text.bytes, word); }) != nullptr;
    });
  };
  // A package that opens a library itself often falls back on the system's.
  return context.libraries_starting(start + ".so", 0).empty() && has({"CDLL", "dlopen", "ctypes"}) &&
         has({"\"" + start, "'" + start});
}

bool is_used(const LoadContext& context, const std::vector<files::Contents>& sources, const std::string& path) {
  const std::string_view name = base_name(path);
  for (const loader::Load& load : context.map.loads) {
    // The loader's own fault says more.
    if (first_where(load.faults, [&](const Fault& fault) { return base_name(fault.request) == name; }) != nullptr) {
      return false;
    }
  }
  const std::string module = python::position_of(*context.plan.python, path).module;
  if (name.starts_with("lib") || module.empty()) {
    return is_opened(context, sources, name);
  }
  // A module that was compiled from Python has its source beside it. A folder of type stubs is no substitute.
  const std::optional<python::Module> other = python::find_module(*context.plan.python, module);
  return (!other || other->file.empty()) && is_imported(context, sources, module);
}

}  // namespace

std::vector<Problem> lost_files(const LoadContext& context) {
  std::vector<Problem> problems;
  for (const python::ImportedPackage& imported : context.plan.packages) {
    const std::optional<Package>& package = context.packages.owner(imported.file);
    const bool has_lost_its_start = imported.is_namespace;
    std::vector<std::string> lost = package ? context.packages.damage_of(*package).lost : std::vector<std::string>();
    if (lost.empty()) {
      continue;
    }
    const std::vector<files::Contents> sources = sources_of(context, *package);
    const std::string* used =
        first_where(lost, [&](const std::string& path) { return is_used(context, sources, path); });
    const std::string path = has_lost_its_start ? imported.file : used != nullptr ? *used : lost.front();
    problems.push_back(
        {.cause = Cause::clobbered,
         .title = fmt::format("{} has lost its file `{}`", name_and_version(*package), base_name(path)),
         .explanation = "Its record lists the file, but it is not there. Removing another package that shared it can "
                        "do that, and so can an interrupted install.",
         .evidence = {{"missing", path, count_of(lost.size(), "library is", "libraries are") + " missing"}},
         .culprit = {path, package},
         .always = ways_to_rewrite(context, {*package}),
         .severity = has_lost_its_start || used != nullptr ? Severity::error : Severity::note,
         .verdict = used != nullptr && !has_lost_its_start ? Verdict::fails_later : Verdict::loads,
         .objects = {{path, package}},
         .breaks = broken_import(context, imported)});
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
