// Fixes that go through a package manager or a compiler, so that nobody can say beforehand what they will bring.

#include "fixes/fixes.h"
#include "symdoctor/base/text.h"
#include "symdoctor/packages/commands.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Installer installer_for(const LoadContext& context, const Package& package) {
  return packages::installer_of(context.system.files(), context.system.install_context(context.plan.python.get()),
                                package);
}

std::string pinned(const Package& package) {
  if (package.place.empty() || package.version.empty()) {
    return package.name;
  }
  return package.is_from_python_installer()
             ? package.name + "==" + package.version
             : package.name + "=" + package.version + (package.build.empty() ? "" : "=" + package.build);
}

}  // namespace

std::vector<Fix> ways_to_reinstall(const LoadContext& context, const std::optional<Package>& package) {
  if (!package || package->is_irreplaceable()) {
    return {};
  }
  PackageRequest order{.action = PackageRequest::Action::reinstall,
                       .specs = {pinned(*package)},
                       .without_dependencies = package->is_from_python_installer()};
  // No public index may hold a version with a local label, such as 2.5.1+cu121 (PEP 440).
  const bool has_own_index = package->is_from_python_installer() && contains(package->version, "+");
  if (has_own_index) {
    order.options = {"--index-url", "$INDEX"};
  }
  return {package_fix("reinstall",
                      fmt::format("reinstall `{}`{}", package->name,
                                  has_own_index ? "; first set INDEX to the `--index-url` that it came from" : ""),
                      installer_for(context, *package), order)};
}

std::vector<Fix> ways_to_meet(const LoadContext& context, const Package& requirer, const Requirement& requirement) {
  const std::optional<Package> present = context.installed(requirement.name);
  if (present && present->is_irreplaceable()) {
    return {};
  }
  return {package_fix("meet-requirement",
                      fmt::format("install the `{}` that `{}` asks for", requirement.name, requirer.name),
                      installer_for(context, requirer), {.specs = {spec_of(requirement)}})};
}

Fix rebuild_fix(const LoadContext& context, ObjectId id, const std::string& how, const Environment& variables) {
  Fix fix{
      .id = "rebuild", .kind = FixKind::rebuild, .summary = fmt::format("rebuild {} {}", known_as(context, id), how)};
  if (const std::optional<Package> package = context.package(id); package && package->is_from_python_installer()) {
    fix.change.packages = {installer_for(context, *package),
                           {.action = PackageRequest::Action::rebuild,
                            .specs = {package->source.empty() ? pinned(*package) : package->source},
                            .without_dependencies = true,
                            .variables = variables}};
  }
  return fix;
}

}  // namespace symdoctor::diagnosis
