#include "installs.h"

#include <algorithm>
#include <array>

#include "snapshot.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/inventory/pins.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::repair {
namespace {

constexpr std::size_t k_most_tries = 12;
constexpr std::uint64_t k_most_bytes = 20'000'000'000;
constexpr int k_most_releases = 4;  // In each direction.

// Those that another release of the package may not have.
constexpr std::array k_causes_in_a_build = {Cause::refused,           Cause::other_soname,      Cause::mixed_releases,
                                            Cause::string_abi,        Cause::signature_changed, Cause::provider_too_old,
                                            Cause::provider_lacks_it, Cause::linkage,           Cause::underlinked,
                                            Cause::unmet_requirement, Cause::c_interface};

std::pair<Cause, std::string> key_of(const Finding& finding) {
  return {finding.cause, finding.culprit.package ? normal_package_name(finding.culprit.package->name) : finding.title};
}

bool is_asked_for(const PackageRequest& request, std::string_view name) {
  const auto is_it = [&](const std::string& spec) { return is_same_name(name_in_spec(spec), name); };
  return any_of(request.specs, is_it) || any_of(request.replaces, is_it) || any_of(request.wheels_over, is_it);
}

class InstallSearch {
 public:
  InstallSearch(const Subject& subject, const Report& report, Trials& trials, Neighbours& neighbours)
      : m_subject(subject), m_sequence{.outcome = report}, m_trials(trials), m_neighbours(neighbours) {}

  void cure(const Finding& finding, const std::string& choice) {
    const std::vector<Fix>& fixes = finding.fixes;
    // No package is at fault where a variable has brought in the wrong file.
    if (choice.empty() && !fixes.empty() && !fixes.front().change.variables.empty() &&
        repair_for(m_subject, finding, fixes.front(), 0, Means::variables).extent == Extent::cause) {
      return;
    }
    for (const Fix& fix : fixes) {
      const bool may_move_a_base = &fix == &fixes.front() || !choice.empty();
      if ((choice.empty() || fix.id == choice) && can_try(fix) && take(finding, staged(fix, may_move_a_base))) {
        return;
      }
    }
    for (const Package& package : choice.empty() ? suspects_in(finding) : std::vector<Package>()) {
      if (try_other_releases(finding, package)) {
        return;
      }
    }
  }

  [[nodiscard]] const Subject& subject() const { return m_subject; }
  [[nodiscard]] const RepairSequence& sequence() const { return m_sequence; }

 private:
  [[nodiscard]] const python::Interpreter* python() const { return m_subject.targets.front().python.get(); }

  [[nodiscard]] bool is_base(std::string_view name) const {
    return name == "python" || rules::is_listed(m_subject.system.rules, "bases", normal_package_name(name));
  }

  [[nodiscard]] bool can_try(const Fix& fix) const {
    return install::obstacle_to(m_subject.system, fix, m_subject.location.prefix).empty();
  }

  std::nullopt_t reject(const Fix& fix, const std::string& reason) {
    m_trials.reject(fix, reason);
    return std::nullopt;
  }

  // pip and uv heed no pin of a package that is not in the request.
  [[nodiscard]] std::vector<std::string> pins_to_keep(const PackageRequest& request, bool of_bases_only) const {
    std::vector<std::string> specs;
    for (const Package& package : inventory::all_installed(m_subject.system, python())) {
      if (is_asked_for(request, package.name) || !package.is_from_python_installer()) {
        continue;
      }
      if (is_base(package.name) || package.is_irreplaceable()) {
        specs.push_back(package.name + "==" + package.version);
      }
      for (const inventory::Pin& pin :
           of_bases_only ? std::vector<inventory::Pin>() : inventory::pins_of(m_subject.system, python(), package)) {
        if (pin.installed && pin.is_met() && !pin.requirement.constraint.empty() &&
            !is_asked_for(request, pin.requirement.name)) {
          specs.push_back(spec_of({pin.requirement.name, pin.requirement.constraint}));
        }
      }
    }
    sort_unique(specs);
    return specs;
  }

  [[nodiscard]] std::string objection_to(const PackageMove& move, const PackageRequest& request,
                                         bool may_move_a_base) const {
    const std::optional<Package> old = inventory::find_installed(m_subject.system, python(), move.name);
    const bool is_asked = is_asked_for(request, move.name);
    if (!old || (move.from == move.to && is_asked)) {
      return "";
    }
    const bool stays =
        move.name == "python" ? release_of(move.from, 2) == release_of(move.to, 2) : move.from == move.to;
    if (is_base(move.name) && !stays && !(is_asked && may_move_a_base)) {
      return fmt::format("it would replace {}", name_and_version(*old));
    }
    if (old->is_irreplaceable() && !is_asked) {
      return fmt::format("it would replace {}, which no index could give back", name_and_version(*old));
    }
    return old->manager == Manager::conda && !move.is_condas && !is_asked
               ? fmt::format("pip would overwrite conda's {}", old->name)
               : "";
  }

  install::Staged fetch(const PackageChange& change) {
    const bool resolves = change.installer.manager != Manager::conda && !change.request.is_alone() &&
                          change.request.action != PackageRequest::Action::remove;
    const std::vector<std::string> pins = resolves ? pins_to_keep(change.request, false) : std::vector<std::string>();
    install::Staged staging = install::stage(m_subject.system, change, m_trials.scratch, pins);
    // The pins of a package that would be replaced in passing do not count, and nobody knows those beforehand.
    if (const auto fewer = resolves ? pins_to_keep(change.request, true) : pins;
        !staging && !staging.error().is_final && fewer != pins) {
      staging = install::stage(m_subject.system, change, m_trials.scratch, fewer);
    }
    m_trials.is_over = !staging && staging.error().is_final;
    m_trials.bytes += staging ? (*staging)->bytes : 0;
    return staging;
  }

  // The fix with its staging; nothing when it is refused.
  std::optional<Fix> staged(Fix fix, bool may_move_a_base) {
    if (!fix.change.packages || m_trials.is_over) {
      return std::nullopt;
    }
    const PackageChange change = *fix.change.packages;
    const std::string command = packages::command_of(fix);
    const std::string key =
        command + "\n" + join(packages_present(m_subject.system.records, m_subject.location.prefix), "\n");
    if (!m_trials.stagings.contains(key)) {
      if (m_trials.stagings.size() >= k_most_tries || m_trials.bytes > k_most_bytes) {
        m_trials.is_over = true;
        return reject(fix,
                      fmt::format("not tried: a run stops after {} tries or {}", k_most_tries, size_of(k_most_bytes)));
      }
      m_trials.before_trying(without_secrets(command));
      m_trials.stagings[key] = fetch(change);
    }
    const install::Staged& staging = m_trials.stagings[key];
    if (!staging) {
      return reject(fix, staging.error().reason);
    }
    for (const PackageMove& move : (*staging)->moves) {
      if (const std::string objection = objection_to(move, change.request, may_move_a_base); !objection.empty()) {
        return reject(fix, objection);
      }
    }
    fix.change.staging = *staging;
    return (*staging)->moves.empty() ? reject(fix, "the installer has nothing to do") : std::optional(fix);
  }

  [[nodiscard]] static std::set<std::string> unmet_pins(const Subject& subject) {
    const python::Interpreter* python = subject.targets.front().python.get();
    std::set<std::string> unmet;
    for (const Package& package : inventory::all_installed(subject.system, python)) {
      for (const inventory::Pin& pin : inventory::pins_of(subject.system, python, package)) {
        if (!pin.is_met()) {
          unmet.insert(fmt::format("{} asks for {}", package.name, spec_of(pin.requirement)));
        }
      }
    }
    return unmet;
  }

  // Why the change is no step forward; empty when it is.
  [[nodiscard]] std::string fault_of(const Finding& cured, const Staging& staging, const Subject& after,
                                     const Report& outcome) {
    const auto before = errors_in(m_sequence.outcome);
    for (const Finding& finding : outcome.findings) {
      const auto is_culprit = [&](const PackageMove& move) {
        return normal_package_name(move.name) == key_of(finding).second;
      };
      if (finding.is_error() && (key_of(finding) == key_of(cured) ||
                                 (!before.contains(key_of(finding)) && any_of(staging.moves, is_culprit)))) {
        return "then " + finding.title;
      }
    }
    const std::vector<std::string> broken = m_neighbours.broken_on(after.system);
    return broken.empty() ? "" : "it would break " + listed(broken);
  }

  bool take(const Finding& finding, const std::optional<Fix>& fix) {
    if (!fix || m_trials.applied.contains(packages::command_of(*fix))) {
      return false;
    }
    Subject after = m_subject;
    const Result<void> planned = pretend(after, fix->change);
    const Report outcome = planned ? examine(after, false) : Report();
    if (const std::string fault =
            planned ? fault_of(finding, *fix->change.staging, after, outcome) : "then " + planned.error().message;
        !fault.empty()) {
      reject(*fix, fault);
      return false;
    }
    Repair repair{.rule = finding.rule, .fix = *fix, .reach = "all that uses these packages", .extent = Extent::python};
    // What only the real import has shown, only the real import can clear.
    const bool is_modelled = errors_in(examine(m_subject, false)).contains(key_of(finding));
    repair.fix.status = is_modelled && !has_error(outcome.findings) ? FixStatus::verified : FixStatus::likely;
    const std::set<std::string> unmet_before = unmet_pins(m_subject);
    for (const std::string& pin : unmet_pins(after)) {
      repair.cautions.resize(repair.cautions.size() + (unmet_before.contains(pin) ? 0 : 1),
                             pin + ", which is then not met");
    }
    if (fix->change.staging->has_scripts) {
      repair.cautions.emplace_back(
          "conda will run link scripts; undo removes the files that they add to the environment, and cannot take back "
          "their other writes");
    }
    m_sequence.repairs.push_back(std::move(repair));
    m_sequence.outcome = outcome;
    m_subject = std::move(after);
    return true;
  }

  // A name is looked up only for what an index has supplied.
  [[nodiscard]] std::vector<Package> suspects_in(const Finding& finding) const {
    std::vector<Package> suspects;
    for (const OwnedFile& file :
         {finding.objects.empty() ? finding.culprit : finding.objects.front(), finding.culprit}) {
      const std::optional<Package>& package = file.package;
      if (is_in(k_causes_in_a_build, finding.cause) && package && !package->place.empty() &&
          !package->is_irreplaceable() && package->source.empty() && !contains(package->version, "+") &&
          !is_base(package->name) && (suspects.empty() || suspects.front().name != package->name)) {
        suspects.push_back(*package);
      }
    }
    return suspects;
  }

  [[nodiscard]] Fix release_fix(const Package& package, std::string summary, PackageRequest request) const {
    const System& system = m_subject.system;
    return package_fix("other-release", std::move(summary),
                       packages::installer_of(system.files(), system.install_context(python()), package),
                       std::move(request));
  }

  // pip does not record its index. Unless today's has this very release, the name may be a stranger's there.
  bool is_from_this_index(const Package& package) {
    const Fix again = release_fix(package, "",
                                  {.action = PackageRequest::Action::reinstall,
                                   .specs = {package.name + "==" + package.version},
                                   .without_dependencies = true});
    const std::optional<Fix> fix = can_try(again) ? staged(again, false) : std::nullopt;
    if (!fix) {
      return false;
    }
    const auto disk = files::real_file_system();
    for (const auto& [path, source] : fix->change.staging->added) {
      if (path.ends_with(".dist-info/METADATA") &&
          disk->read_or_empty(source).bytes == m_subject.system.files().read_or_empty(path).bytes) {
        return true;
      }
    }
    reject(again, fmt::format("the index has another package under that name, so no release of {} is taken from it",
                              package.name));
    return false;
  }

  // The newest first, and then one series at a time.
  bool try_other_releases(const Finding& finding, const Package& package) {
    if (package.is_from_python_installer() && !is_from_this_index(package)) {
      return false;
    }
    std::string pins;
    for (const inventory::Pin& pin : inventory::pins_on(m_subject.system, python(), package)) {
      pins += package.is_from_python_installer() && pin.requirer.build.empty() && !pin.requirement.constraint.empty()
                  ? "," + pin.requirement.constraint
                  : "";
    }
    for (const bool is_newer : {true, false}) {
      std::string range = (is_newer ? ">" : "<") + package.version;
      for (int count = 0; count < k_most_releases; ++count) {
        const Fix wanted =
            release_fix(package, fmt::format("install {} {}", is_newer ? "a newer" : "an older", package.name),
                        {.specs = {package.name + range + pins}});
        const std::optional<Fix> fix = can_try(wanted) ? staged(wanted, false) : std::nullopt;
        const auto is_it = [&](const PackageMove& one) { return is_same_name(one.name, package.name); };
        const PackageMove* move = fix ? first_where(fix->change.staging->moves, is_it) : nullptr;
        if (move == nullptr) {
          break;
        }
        if (take(finding, fix)) {
          return true;
        }
        range = fmt::format("{}<{}", is_newer ? ">" + package.version + "," : "", release_of(move->to, 2));
        if (is_newer && compare_versions(release_of(move->to, 2), package.version) <= 0) {
          break;
        }
      }
    }
    return false;
  }

  Subject m_subject;
  RepairSequence m_sequence;
  Trials& m_trials;
  Neighbours& m_neighbours;
};

bool helps_a_target(const Report& before, const Report& after) {
  return before.targets.size() == after.targets.size() &&
         !std::equal(before.targets.begin(), before.targets.end(), after.targets.begin(),
                     [](const TargetReport& a, const TargetReport& b) { return a.verdict <= b.verdict; });
}

}  // namespace

void Trials::reject(const Fix& fix, const std::string& reason) {
  if (!has_rejected(fix)) {
    rejected.push_back({without_secrets(packages::command_of(fix)), reason});
  }
}

bool Trials::has_rejected(const Fix& fix) const {
  const std::string command = without_secrets(packages::command_of(fix));
  return any_of(rejected, [&](const Rejection& one) { return one.command == command; });
}

std::set<std::pair<Cause, std::string>> errors_in(const Report& report) {
  std::set<std::pair<Cause, std::string>> keys;
  for (const Finding& finding : report.findings) {
    if (finding.is_error()) {
      keys.insert(key_of(finding));
    }
  }
  return keys;
}

RepairSequence installs_for(const Subject& subject, const Report& report, const std::string& choice, Trials& trials,
                            Neighbours& neighbours) {
  InstallSearch search(subject, report, trials, neighbours);
  std::set<std::pair<Cause, std::string>> seen;
  const auto is_next = [&](const Finding& finding) {
    return finding.is_error() && seen.insert(key_of(finding)).second;
  };
  while (const Finding* finding = first_where(search.sequence().outcome.findings, is_next)) {
    search.cure(Finding(*finding), choice);
  }
  RepairSequence sequence = search.sequence();
  if (sequence.repairs.empty()) {
    return sequence;
  }
  if (has_error(sequence.outcome.findings) && choice.empty()) {
    RepairSequence rest = best_sequence(search.subject(), sequence.outcome, "", Means::files, neighbours);
    append(sequence.repairs, rest.repairs);
    sequence.outcome = std::move(rest.outcome);
  }
  if (!has_error(sequence.outcome.findings) || helps_a_target(report, sequence.outcome)) {
    return sequence;
  }
  for (const Repair& repair : search.sequence().repairs) {
    trials.reject(repair.fix, "it is not enough: " + sequence.outcome.findings.front().title);
  }
  return {};
}

}  // namespace symdoctor::repair
