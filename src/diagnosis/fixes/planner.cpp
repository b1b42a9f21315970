// Which package is out of line.

#include "fixes/planner.h"

#include <algorithm>

#include <array>
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

using inventory::Pin;

std::vector<Pin> unmet_pins(const LoadContext& context, const Package& package) {
  return those_where(inventory::pins_of(context.system, context.plan.python.get(), package),
                     [](const Pin& pin) { return !pin.is_met(); });
}

// An absent package has left no list of files, so only its name can tell: libcublas.so.12 is in nvidia-cublas-cu12.
bool may_hold(std::string_view package, std::string_view library) {
  constexpr std::size_t k_least = 3;
  const std::string stem = lower(library_stem(base_name(library)).substr(library.starts_with("lib") ? 3 : 0));
  const std::string name = normal_package_name(package);
  const std::vector<std::string_view> words = fields(name, "-");
  return any_of(words, [&](std::string_view word) {
    word.remove_prefix(word.starts_with("lib") ? 3 : 0);
    return std::min(word.size(), stem.size()) >= k_least && (stem.starts_with(word) || word.starts_with(stem));
  });
}

// Whether the pin, which is not met, accounts for the fault.
bool accounts_for(const LoadContext& context, const Pin& pin, const Problem& problem) {
  const Fault& fault = *problem.faults.front();
  if (fault.miss.kind != MissKind::library) {
    const auto is_its = [&](ObjectId id) {
      const std::optional<Package> owner = context.package(id);
      return owner && !owner->place.empty() && is_same_name(owner->name, pin.requirement.name);
    };
    const std::vector<ObjectId> suspects =
        problem.provider ? std::vector{*problem.provider} : context.direct_needs(fault.needer.value_or(0));
    // Without the package, the loader may have fallen back on the system's copy.
    const bool has_fallen_back =
        !pin.installed && problem.provider && may_hold(pin.requirement.name, context.name(*problem.provider));
    return has_fallen_back || (pin.installed && any_of(suspects, is_its));
  }
  if (rules::driver_of(context.system.rules, fault.request)) {
    return false;
  }
  if (pin.installed) {
    // What a wheel bundles in `.libs` is for itself alone.
    const std::string start = "/" + fault.request.substr(0, fault.request.find_first_of(".-_"));
    const std::vector<std::string> paths = context.system.records.files_of(*pin.installed, start);
    return any_of(
        paths, [](const std::string& path) { return is_library_name(base_name(path)) && !contains(path, ".libs/"); });
  }
  // conda's packages take next to nothing from the system. What an install with --no-deps leaves out is missed
  // together.
  return pin.requirer.manager == Manager::conda || any_of(context.load.faults, [&](const Fault& other) {
           return other.miss.kind == MissKind::library && may_hold(pin.requirement.name, other.request);
         });
}

// The needer's package, then that of the file which the program opens.
std::vector<Package> askers_of(const LoadContext& context, const Problem& problem) {
  std::vector<Package> askers;
  for (const std::string& path :
       {context.object(problem.faults.front()->needer.value_or(0)).path, context.load.open.name}) {
    if (const std::optional<Package> owner = path.starts_with('/') ? context.packages.owner(path) : std::nullopt;
        owner && !owner->place.empty() && (askers.empty() || askers.front().name != owner->name)) {
      askers.push_back(*owner);
    }
  }
  return askers;
}

// A lost file is missed, or the loader has fallen back on another copy of it.
std::optional<Blame> blame_lost_files(const LoadContext& context, const Package& asker, const Problem& problem) {
  const std::string name = problem.provider ? context.name(*problem.provider) : problem.faults.front()->request;
  std::vector<Package> damaged;
  std::optional<OwnedFile> lost;
  for (const Package& package : inventory::with_requirements(context.system, context.plan.python.get(), asker)) {
    const std::vector<std::string>& paths = context.packages.damage_of(package).lost;
    const std::string* path =
        first_where(paths, [&](const std::string& one) { return base_name(one) == base_name(name); });
    lost = path != nullptr && !lost ? OwnedFile{*path, package} : lost;
    damaged.resize(damaged.size() + (paths.empty() ? 0 : 1), package);
  }
  const std::vector<Fix> fixes = lost ? ways_to_rewrite(context, damaged) : std::vector<Fix>();
  if (fixes.empty()) {
    return std::nullopt;
  }
  return Blame{
      .title = fmt::format("{} has lost its file `{}`", name_and_version(*lost->package), base_name(lost->path)),
      .explanation =
          "Its record lists the file, but it is not there. Removing another package that shared it can do that.",
      .culprit = *lost,
      .evidence = {{"missing", lost->path, describe(*lost->package)}},
      .fix = fixes.front()};
}

// conda's other packages were built for conda's version, whose record pip leaves in place.
std::optional<Blame> blame_overlay(const LoadContext& context, const Package& wheel) {
  const std::optional<Package> own = context.plan.python && wheel.is_from_python_installer()
                                         ? context.system.records.find(wheel.name, {context.plan.python->prefix})
                                         : std::nullopt;
  const bool is_kept = wheel.is_irreplaceable() && !wheel.source.ends_with(".whl");
  std::vector<Fix> fixes = own && own->manager == Manager::conda && own->version != wheel.version && !is_kept &&
                                   is_under(wheel.place, own->place) && !is_base(context, wheel)
                               ? ways_to_rewrite(context, {*own})
                               : std::vector<Fix>();
  if (fixes.empty()) {
    return std::nullopt;
  }
  fixes.front().summary = fmt::format("go back to conda's {}", own->name);
  if (std::optional<PackageChange>& change = fixes.front().change.packages) {
    change->request.wheels_over = {wheel.name};
  }
  return Blame{.title = fmt::format("pip's {} has replaced conda's {}", name_and_version(wheel), own->version),
               .explanation = "It does not fit the libraries that conda installed for its own version.",
               .culprit = {"", wheel},
               .fix = fixes.front()};
}

// Many packages are numbered as their library is, and then the name that is missed says which version has it.
std::optional<Blame> blame_soname(const LoadContext& context, const Package& asker, const Problem& problem) {
  constexpr std::uint64_t k_least_telling = 3;  // Lower numbers often agree by chance.
  const std::optional<Package>& holder = problem.culprit.package;
  const bool has_better_advice =
      problem.advice && any_of(problem.advice->fixes, [](const Fix& fix) { return fix.kind == FixKind::package; });
  const auto number_in = [](std::string_view soname) {
    return contains(soname, ".so.") ? std::string(soname.substr(soname.find(".so.") + 4)) : "";
  };
  const std::string present = number_in(problem.newest);
  const std::string wanted = number_in(problem.faults.front()->request);
  const bool is_numbered_alike = problem.cause == Cause::other_soname && holder && !holder->place.empty() &&
                                 (contains(present, ".") || to_number(present).value_or(0) >= k_least_telling) &&
                                 !wanted.empty() && (holder->version + ".").starts_with(present + ".");
  const std::optional<std::string> allowed = is_numbered_alike && !holder->is_irreplaceable() && !has_better_advice
                                                 ? within_all_pins(context, *holder, "==" + wanted + ".*")
                                                 : std::nullopt;
  if (!allowed) {
    return std::nullopt;
  }
  return Blame{.title = fmt::format("{} was built for {} {}, but {} is installed", name_and_version(asker),
                                    holder->name, wanted, holder->version),
               .explanation = "It does not pin that package, so the installer was free to take another version.",
               .culprit = problem.culprit,
               .fix = install_fix(context, *holder, fmt::format("install {} {}", holder->name, wanted),
                                  {spec_of({holder->name, *allowed})})};
}

}  // namespace

std::optional<Blame> blame_foreign_wheel(const LoadContext& context, const Package& package) {
  if (!is_foreign_wheel(context, package)) {
    return std::nullopt;
  }
  // The others in its folder were installed in the same way.
  std::vector<Package> foreign = inventory::all_installed(context.system, context.plan.python.get());
  std::erase_if(foreign,
                [&](const Package& one) { return one.place != package.place || !is_foreign_wheel(context, one); });
  const std::vector<Fix> fixes = ways_to_rewrite(context, foreign);
  if (fixes.empty()) {
    return std::nullopt;
  }
  return Blame{
      .title = fmt::format("{} was built for another Python or system: `{}`", name_and_version(package),
                           package.tags.front()),
      .explanation =
          "It was installed for another interpreter or on another machine, and its compiled code cannot load here.",
      .culprit = {"", package},
      .fix = fixes.front()};
}

Problem problem_of(Cause cause, Blame blame) {
  return {.cause = cause,
          .title = std::move(blame.title),
          .explanation = std::move(blame.explanation),
          .evidence = std::move(blame.evidence),
          .culprit = std::move(blame.culprit),
          .always = blame.fix.id.empty() ? std::vector<Fix>() : std::vector{std::move(blame.fix)}};
}

bool is_owed(const LoadContext& context, const Problem& problem) {
  const std::vector<Package> askers =
      problem.faults.front()->miss.kind == MissKind::library ? askers_of(context, problem) : std::vector<Package>();
  const std::vector<Pin> pins = askers.empty() ? std::vector<Pin>() : unmet_pins(context, askers.front());
  return any_of(pins, [&](const Pin& pin) { return accounts_for(context, pin, problem); }) ||
         (!askers.empty() && !context.load.open.module.empty() &&
          (blame_lost_files(context, askers.front(), problem) || is_foreign_wheel(context, askers.front())));
}

std::optional<Blame> blame_pin(const LoadContext& context, const Pin& pin) {
  if (pin.installed && is_base(context, *pin.installed)) {
    return blame_companion(context, pin.requirer, *pin.installed);
  }
  Blame blame{.title = describe(pin),
              .culprit = {"", pin.installed ? pin.installed : pin.requirer},
              .evidence = {{"declared", describe(pin)}}};
  if (!pin.installed) {
    std::vector<std::string> specs;
    for (const Pin& other : unmet_pins(context, pin.requirer)) {
      Requirement wanted = other.requirement;
      if (!other.installed) {
        wanted.constraint =
            within_all_pins(context, {.name = wanted.name, .place = pin.requirer.place}, wanted.constraint)
                .value_or(wanted.constraint);
        specs.push_back(spec_of(wanted));
      }
    }
    sort_unique(specs);
    blame.explanation = "It was removed, or skipped by an install with `--no-deps`.";
    blame.fix = install_fix(context, pin.requirer, fmt::format("install what {} needs", pin.requirer.name), specs);
    return blame;
  }
  if (pin.installed->is_irreplaceable()) {
    return std::nullopt;
  }
  // Where the other pins leave no version, the one that fails here decides.
  const std::string constraint =
      within_all_pins(context, *pin.installed, pin.requirement.constraint).value_or(pin.requirement.constraint);
  blame.explanation = "A later install of another package, or one with `--no-deps`, can leave this behind.";
  blame.fix = install_fix(context, *pin.installed,
                          fmt::format("install the {} that {} needs", pin.installed->name, pin.requirer.name),
                          {spec_of({pin.requirement.name, constraint})});
  return blame;
}

std::optional<Blame> blame_packages(const LoadContext& context, const Problem& problem) {
  if (std::optional<Blame> blame =
          problem.culprit.package ? blame_foreign_wheel(context, *problem.culprit.package) : std::nullopt;
      blame || problem.faults.empty()) {
    return blame;
  }
  const Fault& fault = *problem.faults.front();
  if (fault.miss.kind > MissKind::symbol ||
      is_in(std::array{Cause::wrong_libc, Cause::shadowed, Cause::loaded_first, Cause::clobbered, Cause::bad_file},
            problem.cause)) {
    return std::nullopt;
  }
  const std::optional<Package> provider = problem.provider ? context.package(*problem.provider) : std::nullopt;
  for (const Package& asker : askers_of(context, problem)) {
    std::optional<Blame> own = blame_foreign_wheel(context, asker);
    own = own ? own : blame_lost_files(context, asker, problem);
    if (own = own ? own : blame_overlay(context, asker); own) {
      return own;
    }
    for (const Pin& pin : unmet_pins(context, asker)) {
      // All that a companion misses may follow from its base, unless another library is known to lack it.
      const bool is_on_a_base = pin.installed && is_base(context, *pin.installed) && !problem.provider;
      if (std::optional<Blame> blame =
              is_on_a_base || accounts_for(context, pin, problem) ? blame_pin(context, pin) : std::nullopt) {
        return blame;
      }
    }
    if (provider && provider->name != asker.name && is_base(context, *provider)) {
      return blame_companion(context, asker, *provider, context.object(fault.needer.value_or(0)).file);
    }
    // A library that is linked in passing is pinned only further down.
    for (const Package& below : asker.manager == Manager::conda
                                    ? inventory::with_requirements(context.system, context.plan.python.get(), asker)
                                    : std::vector<Package>()) {
      for (const Pin& pin : unmet_pins(context, below)) {
        if (pin.installed && accounts_for(context, pin, problem)) {
          return blame_pin(context, pin);
        }
      }
    }
    if (std::optional<Blame> blame = blame_soname(context, asker, problem)) {
      return blame;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
