#include "scope.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"

namespace symdoctor::rules {
namespace {

std::optional<Package> installed(const Facts& facts, std::string_view name) {
  return facts.installed ? facts.installed(name) : std::nullopt;
}

bool is_irreplaceable(const std::optional<Package>& package) {
  return package && package->is_irreplaceable();
}

bool is_for(std::string_view spec, const std::optional<Package>& package) {
  return package && is_same_name(name_in_spec(spec), package->name);
}

const Recipe* recipe_for(const FixPlan& plan, Manager manager) {
  const Manager wanted = recipe_manager(manager);
  return first_where(plan.recipes, [wanted](const Recipe& recipe) { return recipe.manager == wanted; });
}

std::optional<Package> package_to_change(const FixPlan& plan, RuleEvaluator& scope) {
  const Facts& facts = scope.facts();
  if (plan.changes == "object" || (plan.changes.empty() && scope.rule().blames_object)) {
    return facts.package;
  }
  if (plan.changes == "provider" || plan.changes.empty()) {
    return facts.provider_package;
  }
  const std::optional<std::string> name = scope.fill(plan.changes);
  return name ? installed(facts, *name) : std::nullopt;
}

// On a machine that we have not seen, a paste can rule conda or Alpine in or out, but seldom pip or the system's
// manager.
std::vector<Installer> installers_to_guess(const FixPlan& plan, const Facts& facts) {
  std::vector<Installer> installers = facts.installers;
  const bool is_alpine = first_where(installers, [](const Installer& each) { return each.manager == Manager::apk; });
  for (const Recipe& recipe : plan.recipes) {
    const bool is_ruled_out = recipe.manager == Manager::conda ? !facts.installers.empty()
                              : recipe.manager == Manager::pip ? false
                                                               : (recipe.manager == Manager::apk) != is_alpine;
    const auto serves = [&](const Installer& each) { return recipe_for(plan, each.manager) == &recipe; };
    if (!is_ruled_out && !any_of(installers, serves)) {
      installers.push_back({.manager = recipe.manager});
    }
  }
  return installers;
}

std::optional<PackageRequest> order_of(const FixPlan& plan, const Recipe& recipe, RuleEvaluator& scope) {
  PackageRequest order{.action = plan.action, .without_dependencies = recipe.without_dependencies};
  for (const auto& [texts, specs] :
       {std::pair(&recipe.specs, &order.specs), std::pair(&recipe.replaces, &order.replaces)}) {
    for (const std::string& text : *texts) {
      const std::optional<std::string> spec = scope.fill(text);
      // A name from a paste or a record must not turn into an option.
      if (!spec || spec->starts_with('-')) {
        return std::nullopt;
      }
      specs->push_back(*spec);
    }
  }
  for (const std::string& text : recipe.options) {
    const std::optional<std::string> option = scope.fill(text);
    if (!option) {
      return std::nullopt;
    }
    // An option and its argument may come from one value, so that the two are left out together.
    const std::size_t space = option->starts_with('-') ? option->find(' ') : std::string::npos;
    append(order.options, {option->substr(0, space), space == std::string::npos ? "" : option->substr(space + 1)});
  }
  for (const auto& [name, text] : recipe.variables) {
    const std::optional<std::string> value = scope.fill(text);
    if (!value) {
      return std::nullopt;
    }
    order.variables[name] = *value;
  }
  std::erase(order.specs, "");
  std::erase(order.options, "");
  return order.specs.empty() ? std::nullopt : std::optional(order);
}

// No index can give back a package that the user built. It is rebuilt from its own source, or left alone.
bool spare_self_built(PackageRequest& order, const std::optional<Package>& target, const Facts& facts) {
  if (first_where(order.replaces, [&](const std::string& name) { return is_irreplaceable(installed(facts, name)); })) {
    return false;
  }
  for (std::string& spec : order.specs) {
    const std::optional<Package> replaced =
        is_for(spec, target) ? target : installed(facts, normal_package_name(name_in_spec(spec)));
    if (is_irreplaceable(replaced)) {
      if (order.action != PackageRequest::Action::rebuild || !replaced->source.starts_with('/') ||
          replaced->source.ends_with(".whl")) {
        return false;
      }
      spec = replaced->source;
      if (replaced->is_editable) {
        order.options.emplace_back("-e");
      }
    }
    for (const Requirement& need : replaced ? replaced->requirements : std::vector<Requirement>()) {
      order.without_dependencies |=
          order.action != PackageRequest::Action::remove && is_irreplaceable(installed(facts, need.name));
    }
  }
  return true;
}

// To a Python installer a bare name means the newest release. To reinstall, rebuild or swap a package is no upgrade.
void keep_version(PackageRequest& order, const std::optional<Package>& target, const Facts& facts) {
  const bool is_in_place =
      order.action == PackageRequest::Action::reinstall || order.action == PackageRequest::Action::rebuild;
  if (order.specs.size() != 1 || name_in_spec(order.specs.front()) != order.specs.front() ||
      contains(order.specs.front(), "/") || (!is_in_place && order.replaces.empty())) {
    return;
  }
  std::string& spec = order.specs.front();
  const std::string old = order.replaces.empty() ? spec : order.replaces.front();
  const std::optional<Package> present = is_for(old, target) ? target : installed(facts, old);
  if (present && !present->version.empty()) {
    // A label such as +cu121 names one binary build, and no source.
    const std::size_t end =
        order.action == PackageRequest::Action::reinstall ? std::string::npos : present->version.find('+');
    spec += "==" + present->version.substr(0, end);
  } else if (!facts.is_seen) {
    order.version_of = old;
  }
}

// With a good copy installed, the one package command still worth giving changes the package of the bad copy.
bool is_needless(const PackageRequest& order, const Facts& facts) {
  const auto is_culprit = [&](const std::string& spec) { return is_for(spec, facts.provider_package); };
  return has_good_copy(facts) && !any_of(order.specs, is_culprit);
}

void add_package_fixes(const FixPlan& plan, const Fix& bare, RuleEvaluator& scope, std::vector<Fix>& fixes) {
  const Facts& facts = scope.facts();
  const std::optional<Package> target = package_to_change(plan, scope);
  std::vector<Installer> installers = facts.is_seen ? facts.installers : installers_to_guess(plan, facts);
  if (facts.is_seen && target && facts.installer_of) {
    installers.insert(installers.begin(), facts.installer_of(*target));
  }

  std::vector<PackageChange> changes;
  for (const Installer& installer : installers) {
    const Recipe* recipe = recipe_for(plan, installer.manager);
    std::optional<PackageRequest> order = recipe == nullptr ? std::nullopt : order_of(plan, *recipe, scope);
    if (!order) {
      continue;
    }
    if (!is_needless(*order, facts) && spare_self_built(*order, target, facts)) {
      if (realm_of(installer.manager) == Realm::python) {
        keep_version(*order, target, facts);
      }
      changes.push_back({installer, *order});
    }
    if (facts.is_seen) {
      break;
    }
  }
  for (const PackageChange& change : changes) {
    const Manager manager = change.installer.manager;
    Fix& fix = fixes.emplace_back(bare);
    fix.change.packages = change;
    fix.status = FixStatus::likely;
    if (changes.size() > 1) {
      fix.id += fmt::format("-{}", packages::tool_name(manager));
      fix.summary += fmt::format(" ({})", packages::tool_name(manager));
    }
  }
}

std::optional<Fix> with_command(const FixPlan& plan, Fix fix, RuleEvaluator& scope) {
  for (const auto& [name, text] : plan.set) {
    fix.change.variables[name] = scope.fill(text);
    if (!fix.change.variables[name]) {
      return std::nullopt;
    }
  }
  for (const std::string& name : plan.unset) {
    fix.change.variables[name] = std::nullopt;
  }
  const std::optional<std::string> command = scope.fill_command(plan.command);
  if (!command || (fix.kind == FixKind::rebuild && plan.recipes.empty() && has_good_copy(scope.facts()))) {
    return std::nullopt;
  }
  fix.command = *command;
  fix.status = (command->empty() && fix.change.variables.empty()) || fix.kind == FixKind::advice ? FixStatus::manual
                                                                                                 : FixStatus::likely;
  return fix;
}

}  // namespace

std::vector<Fix> spell_fixes(RuleEvaluator& scope) {
  std::vector<Fix> fixes;
  std::vector<std::string> done;
  for (const FixPlan& listed : scope.rule().fixes) {
    // Of several fixes with one id, the first that applies is given.
    if (is_in(done, listed.id) || !scope.allows(listed.guard)) {
      continue;
    }
    const FixPlan* plan = listed.is_borrowed ? scope.knowledge().fix(listed.id) : &listed;
    const std::optional<std::string> summary =
        plan != nullptr && scope.allows(plan->guard) ? scope.first_of(plan->summary) : std::nullopt;
    if (!summary) {
      continue;
    }
    const std::size_t before = fixes.size();
    const Fix bare{.id = plan->id, .kind = plan->kind, .summary = *summary};
    std::optional<Fix> fix = with_command(*plan, bare, scope);
    if (fix && !plan->recipes.empty()) {
      add_package_fixes(*plan, *fix, scope, fixes);
    } else if (fix) {
      fixes.push_back(std::move(*fix));
    }
    if (fixes.size() > before) {
      done.push_back(listed.id);
    }
  }
  return fixes;
}

}  // namespace symdoctor::rules
