// Fixes that go through a package manager or a compiler, so that nobody can say beforehand what they will bring.

#include <algorithm>

#include "c_interfaces.h"
#include "fixes/fixes.h"
#include "fixes/planner.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/packages/commands.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Installer installer_for(const LoadContext& context, const Package& package) {
  return packages::installer_of(context.system.files(), context.system.install_context(context.plan.python.get()),
                                package);
}

std::string pinned(const Package& package) {
  // A Python package that the system's manager has installed goes by another name there.
  if (realm_of(package.manager) == Realm::system && !package.place.empty()) {
    return fmt::format(fmt::runtime(package.manager == Manager::rpm   ? "python3dist({})"
                                    : package.manager == Manager::apk ? "py3-{}"
                                                                      : "python3-{}"),
                       normal_package_name(package.name));
  }
  if (package.place.empty() || package.version.empty()) {
    return package.name;
  }
  return package.is_from_python_installer()
             ? package.name + "==" + package.version
             : package.name + "=" + package.version + (package.build.empty() ? "" : "=" + package.build);
}

// No public index may hold a version with a local label, such as 2.5.1+cu121 (PEP 440). False when its own is unknown.
bool add_index(const LoadContext& context, const Package& package, PackageRequest& request) {
  if (!package.is_from_python_installer() || !contains(package.version, "+")) {
    return true;
  }
  const std::optional<std::string> index =
      rules::cell_of(context.system.rules, "indexes", normal_package_name(package.name) + " " + package.version);
  if (index && !is_in(request.options, *index)) {
    append(request.options, {"--extra-index-url", *index});
  }
  return index.has_value();
}

}  // namespace

std::vector<Fix> ways_to_rewrite(const LoadContext& context, std::vector<Package> packages, bool past_the_cache) {
  const std::optional<Package> first = packages.empty() ? std::nullopt : std::optional(packages.back());
  std::erase_if(packages, [&](const Package& one) {
    return one.is_irreplaceable() || realm_of(one.manager) != realm_of(first->manager);
  });
  if (packages.empty()) {
    return {};
  }
  const Installer installer = installer_for(context, *first);
  PackageRequest request{.action = PackageRequest::Action::reinstall,
                         .without_dependencies = first->is_from_python_installer()};
  std::vector<std::string> names;
  bool lacks_an_index = false;
  for (const Package& package : packages) {
    request.specs.push_back(pinned(package));
    names.push_back(package.name);
    lacks_an_index = !add_index(context, package, request) || lacks_an_index;
  }
  sort_unique(request.specs);
  if (lacks_an_index) {
    append(request.options, {"--index-url", "$INDEX"});
  }
  // uv links files from its cache, so damage to one is in the cache too.
  if (past_the_cache && installer.manager == Manager::uv) {
    request.options.emplace_back("--no-cache-dir");
  }
  return {
      package_fix("reinstall",
                  fmt::format("reinstall {}{}", names.size() > 3 ? count_of(names.size(), "package") : listed(names),
                              lacks_an_index ? "; first set INDEX to the `--index-url` that it came from" : ""),
                  installer, request)};
}

std::vector<Fix> ways_to_reinstall(const LoadContext& context, const std::optional<Package>& package) {
  return package ? ways_to_rewrite(context, {*package}, true) : std::vector<Fix>();
}

Fix install_fix(const LoadContext& context, const Package& beside, std::string summary,
                std::vector<std::string> specs) {
  PackageRequest request{.specs = std::move(specs)};
  const bool is_for_pip = beside.is_from_python_installer();
  // Installers replace whatever is not in the request, if that suits them.
  for (const Package& package : inventory::all_installed(context.system, context.plan.python.get())) {
    const auto is_it = [&](const std::string& spec) { return is_same_name(name_in_spec(spec), package.name); };
    if (!is_base(context, package) || package.is_from_python_installer() != is_for_pip) {
      continue;
    }
    const std::string* moved = first_where(request.specs, is_it);
    // An index has only some versions. For the others, PyPI's build is the one that is sure to exist.
    const std::size_t label = package.version.find('+');
    const std::string kept =
        label == std::string::npos
            ? ""
            : rules::cell_of(context.system.rules, "index-versions",
                             normal_package_name(package.name) + " " + package.version.substr(label + 1))
                  .value_or("");
    if (moved == nullptr || satisfies(release_of(trim(moved->substr(name_in_spec(*moved).size()), "<>=~!")), kept)) {
      add_index(context, package, request);
    }
    if (moved == nullptr) {
      request.specs.push_back(pinned(package));
    }
  }
  return package_fix("meet-requirement", std::move(summary), installer_for(context, beside), std::move(request));
}

std::optional<std::string> within_all_pins(const LoadContext& context, const Package& package,
                                           const std::string& constraint) {
  std::vector<std::string> clauses;
  const auto add = [&clauses](const std::string& text) {
    for (const std::string_view clause : contains(text, "|") ? std::vector<std::string_view>() : fields(text, ", ")) {
      add_once(clauses, (is_digit(clause[0]) ? "==" : "") + std::string(clause));
    }
  };
  add(constraint);
  for (const inventory::Pin& pin : inventory::pins_on(context.system, context.plan.python.get(), package)) {
    add(pin.requirement.constraint);
  }
  add(interface_pins(context, package));
  const std::string all = join(clauses, ",");
  const auto bound_of = [](const std::string& clause) { return std::string(trim(clause, "<>=!~.*")); };
  // If any version meets them all, one at or just beside a bound does.
  const auto is_possible = [&](const std::string& clause) {
    return satisfies(bound_of(clause), all) || satisfies(bound_of(clause) + ".0.0.1", all) || satisfies("0.0.1", all);
  };
  if (!any_of(clauses, is_possible)) {
    return std::nullopt;
  }
  if (const std::string* exact =
          first_where(clauses, [](const std::string& one) { return one.starts_with("==") && !one.ends_with('*'); })) {
    return *exact;
  }
  // Only the tightest bound on each side is worth showing.
  const std::vector<std::string> others = clauses;
  const std::string* series = first_where(others, [](const std::string& one) { return one.starts_with("=="); });
  const auto is_looser = [&](const std::string& clause) {
    return any_of(others,
                  [&](const std::string& other) {
                    const auto order = compare_versions(bound_of(other), bound_of(clause));
                    const bool is_tighter = order == 0         ? other.size() < clause.size()
                                            : clause[0] == '<' ? order < 0
                                                               : order > 0;
                    return other[0] == clause[0] && contains("<>", clause.substr(0, 1)) && is_tighter;
                  }) ||
           (series != nullptr && clause != *series && !clause.starts_with("!=") &&
            satisfies(bound_of(*series), clause) && satisfies(bound_of(*series) + ".999", clause)) ||
           (clause.starts_with("!=") && !satisfies(bound_of(clause), replace_all(all, clause, "")));
  };
  std::erase_if(clauses, is_looser);
  std::sort(clauses.rbegin(), clauses.rend());
  if (!any_of(clauses, [](const std::string& one) { return one[0] != '>' && one[0] != '!'; }) &&
      clauses.front()[0] == '>') {
    clauses.push_back(fmt::format("<{}", to_number(release_of(bound_of(clauses.front()), 1)).value_or(0) + 1));
  }
  return join(clauses, ",");
}

bool is_foreign_wheel(const LoadContext& context, const Package& package) {
  const python::Interpreter* python = context.plan.python.get();
  const auto does_fit = [&](const std::string& tag) {
    const std::vector<std::string_view> parts = split(tag, "-");
    const std::string own = "cp" + replace_all(python->version, ".", "");
    const std::string machine =
        replace_all(replace_all(elf::machine_name(context.map.runtime.header), "-", "_"), "i386", "i686");
    return parts.size() != 3 || parts[2] == "any" ||
           (contains(parts[2], "linux") && contains(parts[2], machine) &&
            (!parts[2].starts_with("musllinux") || contains(context.object(loader::k_interpreter).path, "musl")) &&
            (!parts[1].starts_with("cp") || parts[0] == own));
  };
  return python != nullptr && context.map.objects.size() > loader::k_interpreter &&
         package.is_from_python_installer() && !package.tags.empty() && !context.system.staged &&
         !any_of(package.tags, does_fit);
}

Fix rebuild_fix(const LoadContext& context, ObjectId id, const std::string& how, const Environment& variables) {
  Fix fix{
      .id = "rebuild", .kind = FixKind::rebuild, .summary = fmt::format("rebuild {} {}", known_as(context, id), how)};
  if (const std::optional<Package> package = context.package(id); package && package->is_from_python_installer()) {
    fix.change.packages = {
        installer_for(context, *package),
        {.action = PackageRequest::Action::rebuild,
         .specs = {package->source.empty() || package->source.ends_with(".whl") ? pinned(*package) : package->source},
         .without_dependencies = true,
         .options = std::vector<std::string>(package->is_editable && !package->source.empty() ? 1 : 0, "-e"),
         .variables = variables}};
  }
  return fix;
}

}  // namespace symdoctor::diagnosis
