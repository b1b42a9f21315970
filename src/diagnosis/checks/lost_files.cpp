// Files that a package's record lists and that are gone. People also delete what they do not need, so it is an error
// only for a package's `__init__.py`, and for a library that the package's code names.

#include <algorithm>

#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/elf/sections.h"

namespace symdoctor::diagnosis {
namespace {

// What code calls a file: an extension by its module's name, a library by the start of its own.
std::string mention_of(const LoadContext& context, const std::string& path) {
  const std::string_view name = base_name(path);
  const std::string module = python::position_of(*context.plan.python, path).module;
  return name.starts_with("lib") || module.empty()
             ? std::string(name.substr(0, std::min(name.find('.'), name.find("_x86"))))
             : module + '\0';
}

bool is_used(const LoadContext& context, const Package& package, const std::string& path) {
  const std::string mention = mention_of(context, path);
  for (const loader::Load& load : context.map.loads) {
    // The loader's own fault says more.
    if (first_where(load.faults, [&](const Fault& fault) { return base_name(fault.request) == base_name(path); }) !=
        nullptr) {
      return false;
    }
    const bool is_imported =
        load.object && !load.open.is_aside && !load.open.module.empty() && load.open.on_failure == OnFailure::fatal;
    if (mention.ends_with('\0') && is_imported &&
        contains(elf::section_named(context.bytes(*load.object), ".rodata"), mention)) {
      return true;
    }
  }
  // A package that opens a library itself often falls back on the system's.
  if (mention.ends_with('\0') || !context.libraries_starting(mention + ".so", 0).empty()) {
    return false;
  }
  const std::vector<std::string> sources = context.system.records.files_of(package, ".py");
  return std::any_of(sources.begin(), sources.end(), [&](const std::string& source) {
    const files::Contents text = source.ends_with(".py") && !contains(source.substr(package.place.size()), "test")
                                     ? context.system.files().read_or_empty(source)
                                     : files::Contents();
    const bool opens = contains(text.bytes, "CDLL") || contains(text.bytes, "dlopen") || contains(text.bytes, "ctypes");
    return opens && (contains(text.bytes, "\"" + mention) || contains(text.bytes, "'" + mention));
  });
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
    const std::string* used =
        first_where(lost, [&](const std::string& path) { return is_used(context, *package, path); });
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
         .objects = {{path, package}},
         .breaks = broken_import(context, imported)});
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
