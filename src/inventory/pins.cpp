#include "symdoctor/inventory/pins.h"

#include <algorithm>
#include <set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::inventory {
namespace {

std::vector<std::string> places_of(const python::Interpreter* python) {
  if (python == nullptr) {
    return {};
  }
  std::vector<std::string> places = python->search_path;
  std::erase_if(places, [python](const std::string& place) {
    return place == python->stdlib || place.ends_with("/lib-dynload");
  });
  places.push_back(python->prefix);
  return places;
}

// What conda has installed is named as conda names it, so its requirements are looked up among conda's packages.
Pin pin_of(const System& system, const python::Interpreter* python, const Package& requirer,
           const Requirement& requirement) {
  const bool is_condas = requirer.manager == Manager::conda && !requirer.build.empty();
  std::optional<Package> installed = is_condas ? system.records.find(requirement.name, {requirer.place}) : std::nullopt;
  // pip may have put its own version over conda's, whose record stays.
  if (std::optional<Package> imported = find_installed(system, python, requirement.name);
      imported && (!is_condas || imported->is_from_python_installer())) {
    installed = std::move(imported);
  }
  return {requirer, requirement, std::move(installed)};
}

}  // namespace

std::optional<Package> find_installed(const System& system, const python::Interpreter* python, std::string_view name) {
  return system.records.find(name, places_of(python));
}

std::vector<Package> all_installed(const System& system, const python::Interpreter* python) {
  std::vector<Package> all;
  std::set<std::string> names;
  for (const std::string& place : places_of(python)) {
    for (Package& package : system.records.installed(place)) {
      const bool is_condas_twin = package.manager == Manager::conda && package.build.empty();
      if (!is_condas_twin && names.insert(normal_package_name(package.name)).second) {
        all.push_back(std::move(package));
      }
    }
  }
  return all;
}

std::vector<Requirement> known_pins(const rules::RuleSet& rules, const Package& package, std::string_view column) {
  const std::string specs =
      rules::cell_of(rules, "pins", normal_package_name(package.name) + " " + package.version, column).value_or("");
  std::vector<Requirement> requirements;
  for (const std::string_view spec : fields(specs)) {
    const std::string_view name = name_in_spec(spec);
    const std::string_view constraint = spec.substr(name.size());
    // A bare name stands for the declared requirement, and one with `>=` for its lower bound.
    for (const Requirement& declared : package.requirements) {
      if (constraint.size() <= 2 && normal_package_name(declared.name) == name) {
        std::vector<std::string_view> clauses = fields(declared.constraint, ",");
        std::erase_if(clauses, [&](std::string_view clause) { return !constraint.empty() && clause.starts_with('<'); });
        const std::string kept = join({clauses.begin(), clauses.end()}, ",");
        requirements.push_back(
            {declared.name, constraint.empty() ? kept : replace_all(replace_all(kept, "==", ">="), ".*", "")});
      }
    }
    if (constraint.size() > 2 && package.is_from_python_installer() && !package.is_irreplaceable()) {
      requirements.push_back(
          {.name = std::string(name), .constraint = std::string(constraint), .is_constraint_only = true});
    }
  }
  return requirements;
}

std::vector<Pin> pins_of(const System& system, const python::Interpreter* python, const Package& package) {
  constexpr std::size_t k_most_pins = 2000;
  std::vector<Requirement> requirements = package.requirements;
  for (const char* column : {"enforced", "built-for"}) {
    std::vector<Requirement> known = known_pins(system.rules, package, column);
    std::copy_if(known.begin(), known.end(), std::back_inserter(requirements),
                 [](const Requirement& one) { return one.is_constraint_only; });
  }
  std::vector<Pin> pins;
  std::set<std::string> followed;
  for (std::size_t at = 0; at < std::min(requirements.size(), k_most_pins) && !package.place.empty(); ++at) {
    // conda's virtual packages, such as __glibc, stand for the machine.
    if (requirements[at].name.starts_with("__")) {
      continue;
    }
    const Pin& pin = pins.emplace_back(pin_of(system, python, package, requirements[at]));
    for (const std::string& extra : pin.requirement.extras) {
      if (pin.installed && pin.installed->extras && pin.installed->extras->contains(extra) &&
          followed.insert(pin.installed->name + " " + extra).second) {
        append(requirements, pin.installed->extras->at(extra));
      }
    }
  }
  return pins;
}

std::vector<Pin> pins_on(const System& system, const python::Interpreter* python, const Package& package) {
  const std::string name = normal_package_name(package.name);
  std::vector<Pin> pins;
  for (const Package& other :
       python != nullptr ? all_installed(system, python) : system.records.installed(package.place)) {
    for (Pin& pin : pins_of(system, python, other)) {
      if (normal_package_name(pin.requirement.name) == name && normal_package_name(other.name) != name) {
        pins.push_back(std::move(pin));
      }
    }
  }
  return pins;
}

std::vector<Package> with_requirements(const System& system, const python::Interpreter* python,
                                       const Package& package) {
  std::vector<Package> all = {package};
  std::set<std::string> names = {normal_package_name(package.name)};
  for (std::size_t at = 0; at < all.size(); ++at) {
    for (Pin& pin : pins_of(system, python, all[at])) {
      if (pin.installed && !pin.requirement.is_constraint_only &&
          names.insert(normal_package_name(pin.installed->name)).second) {
        all.push_back(std::move(*pin.installed));
      }
    }
  }
  return all;
}

std::string describe(const Pin& pin) {
  return fmt::format(
      "{} needs {}, {}", name_and_version(pin.requirer), spec_of(pin.requirement),
      pin.installed ? fmt::format("but {} is installed", pin.installed->version) : "which is not installed");
}

const std::optional<Package>& PackageIndex::owner(const std::string& path) const {
  return m_owners.get(path, [&] {
    return m_system.files().status(path) ? m_system.owned(path).package
                                         : m_system.records.owner(m_system.files().real_path_so_far(path));
  });
}

const PackageIndex::Damage& PackageIndex::damage_of(const Package& package) const {
  return m_damage.get(package.place + "/" + package.name, [&] {
    Damage damage;
    for (const std::string& path :
         package.place.empty() ? std::vector<std::string>() : m_system.records.files_of(package, ".so")) {
      const auto is_lost = [&] {
        const auto status = m_system.disk().is_listed_as_file(path) ? files::Status() : m_system.files().status(path);
        return !status && status.error() == std::errc::no_such_file_or_directory;
      };
      if (is_library_name(base_name(path)) && is_lost()) {
        damage.lost.push_back(path);
      } else if (is_library_name(base_name(path)) && package.is_from_python_installer() &&
                 m_system.records.is_shared(path)) {
        if (const auto clobbering = m_system.records.clobbering(path); clobbering && clobbering->other) {
          damage.shared.push_back(path);
        }
      }
    }
    return damage;
  });
}

}  // namespace symdoctor::inventory
