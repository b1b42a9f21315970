// A base, such as torch, is large and was chosen with care. So its companions move to fit it, and it moves only when no
// release of a companion fits, or when several packages ask for the same other version of it.

#include <algorithm>

#include "fixes/planner.h"
#include "symdoctor/atlas/atlas.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/names/near_miss.h"
#include "symdoctor/rules/releases.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::diagnosis {
namespace {

using inventory::Pin;

constexpr std::ptrdiff_t k_pins_that_move_a_base = 3;

// Its name in the atlas: tensorflow-cpu is a build of tensorflow.
std::string library_of(const LoadContext& context, const Package& base) {
  return rules::cell_of(context.system.rules, "bases", normal_package_name(base.name)).value_or("");
}

std::vector<atlas::Release> releases_on(const LoadContext& context, const Package& companion, const Package& base) {
  return those_where(atlas::releases_of(normal_package_name(companion.name)), [&](const atlas::Release& one) {
    return one.fact("base") == library_of(context, base) && companion.is_from_python_installer();
  });
}

const atlas::Release* release_that_is(const Package& package, const std::vector<atlas::Release>& releases) {
  return first_where(
      releases, [&](const atlas::Release& one) { return std::is_eq(compare_versions(one.version, package.version)); });
}

std::optional<std::string> spec_that_fits(const LoadContext& context, const Package& companion, const Package& base,
                                          const std::string& base_version) {
  const std::string name = normal_package_name(companion.name);
  const std::optional<std::string> version = releases_on(context, companion, base).empty()
                                                 ? std::nullopt
                                                 : rules::fitting_version(context.system.rules, name, base_version);
  return version ? std::optional(name + "==" + *version) : std::nullopt;
}

// The releases of the base that have all which the file needs, if the installed one is not among them. The atlas has
// only PyPI's string ABI of each release, so names that show an ABI narrow the answer but prove nothing.
std::optional<atlas::Coverage> other_releases(const LoadContext& context, const elf::File& file, const Package& base) {
  std::vector<std::string_view> names;
  for (const elf::Symbol& symbol : elf::imported_symbols(file)) {
    names.resize(names.size() + (symbol.is_weak() ? 0 : 1), symbol.name);
  }
  const std::optional<atlas::Coverage> narrow = atlas::common_coverage(library_of(context, base), names);
  std::erase_if(names, [](std::string_view name) { return names::string_abi_of(name).has_value(); });
  const std::optional<atlas::Coverage> wide = atlas::common_coverage(library_of(context, base), names);
  const std::string installed = release_of(base.version, 2);
  if (!wide || wide->having.empty() || is_in(wide->having, installed) ||
      (!is_in(wide->measured, installed) && wide->having.back() == wide->measured.back())) {
    return std::nullopt;
  }
  return narrow && !narrow->having.empty() ? narrow : wide;
}

// For a package that neither its pins nor the atlas know of. Only an index can have another wheel of it.
std::optional<Blame> blame_by_symbols(const LoadContext& context, const Package& companion, const Package& base,
                                      const elf::File* file) {
  const std::optional<atlas::Coverage> coverage = file != nullptr ? other_releases(context, *file, base) : std::nullopt;
  if (!coverage) {
    return std::nullopt;
  }
  Blame blame{.title = fmt::format("{} was built for {} {}, but {} is installed", name_and_version(companion),
                                   base.name, describe(*coverage), name_and_version(base)),
              .explanation = fmt::format("No other version of {} has all the symbols that it needs.", base.name),
              .culprit = {"", companion}};
  if (!companion.is_irreplaceable() &&
      any_of(companion.tags, [](const std::string& tag) { return contains(tag, "manylinux"); })) {
    const bool is_behind = compare_versions(coverage->having.back(), release_of(base.version, 2)) < 0;
    blame.fix = install_fix(context, companion,
                            fmt::format("install {} {}, for {}", is_behind ? "a newer" : "an older", companion.name,
                                        name_and_version(base)),
                            {companion.name + (is_behind ? ">" : "<") + release_of(companion.version)});
  }
  return blame;
}

bool is_as_installed(const std::string& spec, const Package& package) {
  return satisfies_pep440(package.version, spec.substr(name_in_spec(spec).size()));
}

// The specs that make every installed companion fit this version of the base.
std::vector<std::string> companion_specs(const LoadContext& context, const Package& base,
                                         const std::string& base_version) {
  std::vector<std::string> specs;
  for (const Package& package : inventory::all_installed(context.system, context.plan.python.get())) {
    const std::vector<atlas::Release> releases =
        package.is_irreplaceable() ? std::vector<atlas::Release>() : releases_on(context, package, base);
    const atlas::Release* own = release_that_is(package, releases);
    const Requirement* pin = first_where(package.requirements, [&](const Requirement& one) {
      return normal_package_name(one.name) == library_of(context, base);
    });
    const bool does_fit = own != nullptr ? rules::fits_base(context.system.rules, *own, base_version)
                                         : pin == nullptr || satisfies_pep440(base_version, pin->constraint);
    if (const auto spec = does_fit ? std::nullopt : spec_that_fits(context, package, base, base_version)) {
      specs.push_back(*spec);
    }
  }
  return specs;
}

Fix move_base(const LoadContext& context, const Package& base, const std::string& constraint,
              const std::string& reason) {
  std::vector<std::string> specs = {spec_of({base.name, constraint})};
  if (constraint.starts_with("==") && !constraint.ends_with('*')) {
    append(specs, companion_specs(context, base, constraint.substr(2)));
  }
  return install_fix(context, base, fmt::format("replace {} with the version {}", name_and_version(base), reason),
                     specs);
}

// The pin that enough packages share to outweigh the base.
std::optional<Pin> shared_pin(const std::vector<Pin>& pins) {
  for (const Pin& pin : pins) {
    const auto is_same = [&](const Pin& other) { return other.requirement.constraint == pin.requirement.constraint; };
    if (!pin.is_met() && pin.requirement.constraint.starts_with("==") &&
        std::count_if(pins.begin(), pins.end(), is_same) >= k_pins_that_move_a_base) {
      return pin;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_base(const LoadContext& context, const Package& package) {
  return !package.place.empty() && !library_of(context, package).empty();
}

std::optional<Blame> blame_companion(const LoadContext& context, const Package& companion, const Package& base,
                                     const elf::File* file) {
  const std::vector<Pin> pins = inventory::pins_on(context.system, context.plan.python.get(), base);
  const Pin* own =
      first_where(pins, [&](const Pin& pin) { return pin.requirer.name == companion.name && !pin.is_met(); });
  const std::vector<atlas::Release> releases = releases_on(context, companion, base);
  const atlas::Release* measured = release_that_is(companion, releases);
  const bool is_misfit =
      own != nullptr || (measured != nullptr && !rules::fits_base(context.system.rules, *measured, base.version));
  if (!is_misfit || companion.is_irreplaceable() || base.is_irreplaceable()) {
    return base.is_irreplaceable() ? std::nullopt : blame_by_symbols(context, companion, base, file);
  }
  const std::string_view binds = measured != nullptr ? measured->fact("binds") : "";
  const std::string wanted = own != nullptr
                                 ? own->requirement.constraint.substr(0, own->requirement.constraint.find('+'))
                             : binds == "none" ? ""
                                               : "==" + std::string(binds.substr(0, binds.find(','))) + ".*";
  const std::string built_for = wanted.starts_with("==") ? " " + replace_all(wanted.substr(2), ".*", "") : wanted;
  Blame blame{.title = fmt::format("{} was built for {}{}, but {} is installed", name_and_version(companion), base.name,
                                   built_for, name_and_version(base)),
              .explanation = fmt::format("Its compiled code works only with the {} that it was built for.", base.name),
              .culprit = {"", companion}};
  if (own != nullptr) {
    blame.evidence = {{"declared", describe(*own)}};
  }
  const std::vector<atlas::Release> bases = atlas::releases_of(library_of(context, base));
  const std::optional<std::string> spec = spec_that_fits(context, companion, base, base.version);
  if (const std::optional<Pin> shared = shared_pin(pins)) {
    blame.culprit = {"", base};
    blame.fix = move_base(context, base, shared->requirement.constraint, "that several installed packages need");
  } else if (companion.manager == Manager::conda) {
    blame.fix = install_fix(context, companion,
                            fmt::format("install the {} that fits {}", companion.name, name_and_version(base)),
                            {companion.name + "!=" + companion.version});
  } else if (spec && !is_as_installed(*spec, companion)) {
    std::vector<std::string> specs = companion_specs(context, base, base.version);
    add_once(specs, *spec);
    blame.fix = install_fix(context, companion,
                            fmt::format("install the {} that {} {}", specs.size() == 1 ? companion.name : "versions",
                                        specs.size() == 1 ? "fits" : "fit", name_and_version(base)),
                            specs);
  } else if (!releases.empty() && !bases.empty() &&
             compare_versions(release_of(base.version, 2), release_of(bases.back().version, 2)) > 0) {
    // The atlas has not seen this base, which is no reason to go back.
    blame.explanation += fmt::format(" This {} is newer than any that symdoctor knows.", base.name);
    blame.fix = install_fix(context, companion,
                            fmt::format("install a newer {} that fits {}", companion.name, name_and_version(base)),
                            {fmt::format("{}>{}", companion.name, release_of(companion.version))});
  } else if (!wanted.empty() && (!releases.empty() || own->requirement.is_constraint_only)) {
    const atlas::Release* exact = first_where(
        bases, [&](const atlas::Release& one) { return wanted == "==" + release_of(one.version, 2) + ".*"; });
    blame.explanation = fmt::format("No version of {} is known to fit {}.", companion.name, name_and_version(base));
    blame.fix = move_base(context, base, exact != nullptr ? "==" + std::string(exact->version) : wanted,
                          fmt::format("that {} was built for", companion.name));
  } else if (wanted.starts_with("==") && !wanted.ends_with('*')) {
    blame.fix = move_base(context, base, "==" + release_of(wanted.substr(2)),
                          fmt::format("that {} was built for", companion.name));
  } else {
    return blame_by_symbols(context, companion, base, file);
  }
  return blame;
}

}  // namespace symdoctor::diagnosis
