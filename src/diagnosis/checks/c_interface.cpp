// An extension gets some packages' C interface through Python, as it does NumPy's, so the loader sees nothing of it.
// But the headers leave texts in the file which tell what it was built for. `[table.c-interfaces]` lists them.

#include <algorithm>

#include <map>
#include "checks.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/sections.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// The first row of the table that the file's texts fit, and after a space what follows its text. Empty for none.
const std::string& reading_of(const LoadContext& context, ObjectId id) {
  return context.packages.readings.get("c-interface " + context.object(id).path, [&]() -> std::string {
    const rules::RuleSet& rules = context.system.rules;
    const std::vector<elf::Symbol> imports =
        elf::undefined_symbols(*context.object(id).file, [](Bytes name) { return name.starts_with("PyCapsule"); });
    if (first_where(imports, [](const elf::Symbol& symbol) { return symbol.name == "PyCapsule_GetPointer"; }) ==
        nullptr) {
      return "";
    }
    const Bytes data = elf::section_named(context.bytes(id), ".rodata");
    std::map<std::string, std::size_t> places;
    const auto find = [&](const std::string& text) {
      return places.contains(text) ? places[text] : places[text] = find_bytes(data, text);
    };
    for (const auto& [row, unused] : rules::rows_of(rules, "c-interfaces")) {
      const auto cell = [&, &key = row](const char* column) {
        return rules::cell_of(rules, "c-interfaces", key, column).value_or("");
      };
      if (find(cell("capsule")) != Bytes::npos && find(cell("has")) != Bytes::npos &&
          (cell("lacks").empty() || find(cell("lacks")) == Bytes::npos)) {
        return row + " " +
               (cell("floor") == "follows" ? release_of(data.substr(find(cell("has")) + cell("has").size(), 16)) : "");
      }
    }
    return "";
  });
}

// Moves the package of the interface if every pin allows that, else the one that was built for it.
std::vector<Fix> ways_to_match(const LoadContext& context, const Package& provider, const std::optional<Package>& user,
                               const std::string& needed) {
  if (const std::optional<std::string> allowed =
          provider.is_irreplaceable() ? std::nullopt : within_all_pins(context, provider, needed)) {
    return {install_fix(context, provider,
                        fmt::format("install a {} that {} was built for", provider.name, user ? user->name : "it"),
                        {spec_of({provider.name, *allowed})})};
  }
  if (!user || user->is_irreplaceable()) {
    return {advice("rebuild", "rebuild it against " + name_and_version(provider), "", FixKind::rebuild)};
  }
  const std::string newer = ">" + release_of(user->version);
  const std::string floor = rules::cell_of(context.system.rules, "first-for-c-interface",
                                           provider.name + " " + normal_package_name(user->name))
                                .value_or(newer);
  return {install_fix(context, *user,
                      fmt::format("upgrade {}, since other packages need {}", user->name, name_and_version(provider)),
                      {spec_of({user->name, within_all_pins(context, *user, floor).value_or(floor)}),
                       provider.name + "==" + provider.version})};
}

std::optional<Problem> mismatch_in(const LoadContext& context, ObjectId id, const loader::Open& open) {
  const std::string& reading = reading_of(context, id);
  const auto cell = [&](const char* column) {
    return rules::cell_of(context.system.rules, "c-interfaces", reading.substr(0, reading.find(' ')), column)
        .value_or("");
  };
  const std::optional<Package> provider = reading.empty() ? std::nullopt : context.installed(cell("package"));
  const std::optional<Package> user = provider ? context.packages.owner(context.path(id)) : std::nullopt;
  if (!provider ||
      python::position_of(*context.plan.python, context.path(id)).module.starts_with(cell("package") + ".")) {
    return std::nullopt;
  }
  const bool is_certain = cell("fails") != "sometimes";
  if (!is_certain && open.is_aside) {
    return std::nullopt;
  }
  std::string floor = reading.substr(reading.find(' ') + 1);
  // Where the file does not say how new the package must be, its own requirement does.
  for (const Requirement& declared :
       user&& cell("floor") == "declared" ? user->requirements : std::vector<Requirement>()) {
    for (const std::string_view clause :
         declared.name == provider->name ? fields(declared.constraint, ",") : std::vector<std::string_view>()) {
      const std::string bound = clause.starts_with(">=") ? release_of(clause.substr(2), 2) : "";
      floor = compare_versions(bound, floor) > 0 ? bound : floor;
    }
  }
  const std::string needed(trim(cell("needs") + (floor.empty() ? "" : ",>=" + floor), ","));
  if (satisfies(release_of(provider->version), needed)) {
    return std::nullopt;
  }
  const bool is_too_new = !satisfies(release_of(provider->version), cell("needs"));
  return Problem{.cause = Cause::c_interface,
                 .title = fmt::format("{} was built for {} {}, but {} is installed", titled(context, id),
                                      is_too_new ? "an older" : "a newer", provider->name, name_and_version(*provider)),
                 .explanation = fmt::format("Its compiled code needs {}{}. {}", provider->name, needed,
                                            is_too_new ? cell("symptom") : ""),
                 .evidence = {{"built for", provider->name + needed, context.path(id)}},
                 .culprit = {"", provider},
                 .always = ways_to_match(context, *provider, user, needed),
                 .severity = is_certain ? Severity::error : Severity::warning,
                 .verdict = is_certain && (open.is_aside || open.on_failure != OnFailure::fatal) ? Verdict::fails_later
                                                                                                 : Verdict::loads,
                 .objects = {{context.path(id), user}},
                 .breaks = {context.plan.module.empty() ? open.module : context.plan.module}};
}

// A package may build one module for another release of the provider than the rest, and import it only under that
// release, as h5py does for NumPy 2's strings. It then declares both releases fit.
bool is_for_another_release(const LoadContext& context, ObjectId id, const Package& provider) {
  const std::optional<Package>& user = context.packages.owner(context.path(id));
  if (!user || any_of(user->requirements, [&](const Requirement& declared) {
        return declared.name == provider.name && !satisfies(release_of(provider.version), declared.constraint);
      })) {
    return false;
  }
  return any_of(context.map.order, [&](ObjectId other) {
    const std::optional<Package> owner =
        reading_of(context, other).empty() ? std::nullopt : context.packages.owner(context.path(other));
    return owner && owner->name == user->name && !mismatch_in(context, other, {});
  });
}

}  // namespace

std::vector<Problem> c_interface(const LoadContext& context) {
  std::vector<Problem> problems;
  std::vector<std::string> told;
  for (ObjectId id = 0; id < context.map.objects.size() && context.plan.python; ++id) {
    const loader::Object& object = context.object(id);
    const loader::Open& open = context.map.loads[object.load].open;
    // An import under a `try` only loses a speed-up.
    const bool is_needed =
        object.load != 0 && (open.on_failure <= OnFailure::swallowed || (open.is_aside && !open.module.empty()));
    if (!is_needed || is_under(object.path, context.plan.python->stdlib + "/lib-dynload") ||
        reading_of(context, id).empty()) {
      continue;
    }
    const std::string name = titled(context, id);
    std::optional<Problem> problem = is_in(told, name) ? std::nullopt : mismatch_in(context, id, open);
    if (problem && !(open.is_aside && is_for_another_release(context, id, *problem->culprit.package))) {
      told.push_back(name);
      std::erase(problem->breaks, "");
      problem->explanation = trim(problem->explanation);
      problems.push_back(std::move(*problem));
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
