// --system: what the target takes from this system, and another may not have.

#include <map>

#include "checks.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/names/parts.h"

namespace symdoctor::diagnosis {
namespace {

// Whether the file travels with the target. A host's does not, nor what the system or the user's shell supplies.
bool is_shipped(const LoadContext& context, ObjectId id) {
  const loader::Object& object = context.object(id);
  if (context.system.staged) {
    return context.system.staged->paths.contains(context.path(id));
  }
  const bool is_the_hosts = object.load == 0 && !context.plan.launch.opens.empty();
  const FoundBy source = object.place.source;
  const bool is_set_for_it = is_in(context.plan.target.overwritten_variables, "LD_LIBRARY_PATH");
  if (object.file == nullptr || object.path.empty() || id == loader::k_interpreter || is_the_hosts ||
      source >= FoundBy::cache || (source == FoundBy::library_path && !is_set_for_it)) {
    return false;
  }
  // A search path may lead to the build machine's toolchain.
  const std::string* tree = first_where(context.libraries.trees(), [&](const std::string& one) {
    return is_under(context.plan.path, one) && one != context.plan.path;
  });
  const bool is_by_stored_path = source == FoundBy::rpath || source == FoundBy::runpath ||
                                 (source == FoundBy::path && object.requester.value_or(0) != 0);
  return !is_by_stored_path ||
         (tree != nullptr ? is_under(context.path(id), *tree) : contains(object.place.entry, "ORIGIN"));
}

void add_symbols(const elf::File& file, const std::string& path, const elf::VersionNeed& need,
                 std::vector<Miss>& misses) {
  const Miss miss{.kind = MissKind::version,
                  .object = path,
                  .version = std::string(need.name),
                  .library = std::string(need.library)};
  const std::size_t before = misses.size();
  for (const elf::Symbol& symbol : elf::imported_symbols(file)) {
    if (elf::version_of(file, symbol).name == need.name) {
      Miss& one = misses.emplace_back(miss);
      one.kind = MissKind::symbol;
      one.symbol = symbol.name;
    }
  }
  misses.resize(std::max(misses.size(), before + 1), miss);
}

Problem too_new(const rules::OtherSystem& system, Problem problem) {
  std::map<std::string, std::string> newest;
  std::map<std::string, std::vector<std::string>> symbols;
  for (const Miss& miss : problem.misses) {
    std::string& known = newest[std::string(split_symbol_version(miss.version).series)];
    known = numbers_less(known, miss.version) ? miss.version : known;
    if (!miss.symbol.empty()) {
      add_once(symbols[miss.version], names::short_name(miss.symbol));
    }
  }
  std::vector<std::string> versions;
  for (const auto& [series, version] : newest) {
    constexpr std::size_t k_most_named = 6;
    std::vector<std::string>& names = symbols[version];
    names.resize(std::min(names.size(), k_most_named));
    problem.evidence.push_back({.label = "too new", .subject = version, .detail = join(names, ", "), .is_key = true});
    versions.push_back(version);
  }
  problem.cause = Cause::provider_too_old;
  problem.rule = "system/too-new-for-it";
  problem.culprit = problem.objects.front();
  problem.title = fmt::format("`{}` needs {}, which {} does not have", base_name(problem.culprit.path),
                              listed(versions), system.name);
  const auto limit = system.ceilings.find("GLIBCXX");
  problem.explanation = fmt::format(
      "A file needs the glibc and the libstdc++ that it was linked with, or newer ones. {} has glibc {}{}.",
      system.name, system.glibc, limit == system.ceilings.end() ? "" : " and up to GLIBCXX_" + limit->second);
  problem.always = {advice("build-on-older",
                           fmt::format("build it on {} or an older system, as in a container", system.name), "",
                           FixKind::rebuild)};
  return problem;
}

}  // namespace

std::vector<Problem> other_system(const LoadContext& context) {
  const std::optional<rules::OtherSystem>& system = context.system.destination;
  if (!system) {
    return {};
  }
  const rules::RuleSet& rules = context.system.rules;
  const auto is_supplied = [&](std::string_view name) {
    const auto found = context.map.by_name.find(std::string(name));
    return found != context.map.by_name.end() && is_shipped(context, found->second);
  };
  std::vector<Problem> problems;
  Problem outside{.cause = Cause::fragile_path, .severity = Severity::warning, .rule = "system/from-outside"};
  std::vector<std::string> libraries;
  for (ObjectId id = 0; id < context.map.objects.size(); ++id) {
    if (!is_shipped(context, id)) {
      continue;
    }
    const elf::File& file = *context.object(id).file;
    Problem versions{.objects = {context.owned(context.path(id))}};
    for (const elf::VersionNeed& need : file.version_needs) {
      if (!need.is_weak && !is_supplied(need.library) &&
          rules::is_too_new(rules, *system, elf::machine_name(file.header), need.name)) {
        add_symbols(file, context.path(id), need, versions.misses);
      }
    }
    if (!versions.misses.empty()) {
      problems.push_back(too_new(*system, std::move(versions)));
    }
    for (const elf::Need& need : file.links.needs) {
      const auto found = context.map.by_name.find(std::string(need.name));
      // For a wheel, that is another package of the environment.
      const bool is_a_packages = found != context.map.by_name.end() &&
                                 context.package(found->second).value_or(Package()).is_from_python_installer() &&
                                 contains(context.path(found->second), "-packages/");
      if (found != context.map.by_name.end() && !is_a_packages && !is_supplied(need.name) &&
          !rules::is_listed(rules, "base-libraries", need.name) && !rules::driver_of(rules, need.name)) {
        add_once(libraries, fmt::format("`{}`", need.name));
        outside.objects.push_back(context.owned(context.path(id)));
      }
    }
  }
  if (!libraries.empty()) {
    outside.title = fmt::format("{} must have {} too, which {} not shipped with it", system->name, listed(libraries),
                                libraries.size() == 1 ? "is" : "are");
    outside.explanation =
        "Only glibc, libstdc++ and libgcc were judged. Other libraries may be absent there, or have other names or "
        "versions.";
    outside.always = {advice("bundle", "ship them with it, or list them as its requirements")};
    problems.push_back(std::move(outside));
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
