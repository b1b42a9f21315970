#include "symdoctor/packages/commands.h"

#include <algorithm>

#include <fmt/format.h>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

Words words_before_specs(const Installer& installer, const PackageRequest& order) {
  const Realm realm = realm_of(installer.manager);
  // Only Python's installers build from source.
  if (order.action == PackageRequest::Action::rebuild && realm != Realm::python) {
    return k_pip.words(installer, order);
  }
  Words words;
  add_if(words, realm == Realm::system && installer.needs_sudo, "sudo");
  append(words, tool_of(installer.manager).words(installer, order));
  append(words, realm == Realm::system ? order.options : Words());
  return words;
}

std::string one_command(const PackageChange& step) {
  const PackageRequest& order = step.request;
  Words words = words_of(step);
  // sudo would drop variables that stand before it.
  std::string line;
  if (words.front() == "sudo") {
    line = "sudo ";
    words.erase(words.begin());
  }
  for (const auto& [name, value] : order.variables) {
    line += shell_word(name) + "=" + shell_word(value) + " ";
  }
  line += shell_command(words);
  line += order.version_of.empty() ? "" : R"(=="${version:?}")";
  // An option such as `--index-url $INDEX` is for the user to fill in. The shell stops the command when they have not.
  for (const std::string& option : order.options) {
    if (option.size() > 1 && option.starts_with('$') && std::all_of(option.begin() + 1, option.end(), is_word)) {
      line = replace_all(line, " " + shell_word(option), " \"${" + option.substr(1) + ":?}\"");
    }
  }
  return line;
}

}  // namespace

std::vector<std::string> words_of(const PackageChange& step) {
  const auto& [installer, order] = step;
  Words words = words_before_specs(installer, order);
  // A name from a record must not be read as an option.
  add_if(words, std::any_of(order.specs.begin(), order.specs.end(), [](auto& spec) { return spec.starts_with('-'); }),
         "--");
  for (const std::string& spec : order.specs) {
    const bool takes_names = !installer.pixi_project.empty() && order.action == PackageRequest::Action::reinstall;
    words.emplace_back(takes_names ? name_in_spec(spec) : spec);
  }
  return words;
}

std::vector<PackageChange> steps_of(const PackageChange& change) {
  const auto& [installer, order] = change;
  std::vector<PackageChange> steps;
  if (!order.wheels_over.empty()) {
    steps.push_back({{.python = installer.python},
                     {.action = PackageRequest::Action::remove, .specs = order.wheels_over, .options = {"-y"}}});
  }
  if (!order.replaces.empty()) {
    steps.push_back({installer, {.action = PackageRequest::Action::remove, .specs = order.replaces}});
  }
  // mamba 2 fetches nothing for a reinstall. With the package gone from its cache, it removes the files and stops.
  if (order.action == PackageRequest::Action::reinstall && base_name(installer.program).ends_with("mamba") &&
      installer.pixi_project.empty()) {
    PackageRequest first = order;
    append(first.options, {"--download-only", "--yes"});
    // And it finds a package of a local channel only once that is not installed.
    if (installer.channel.starts_with("file:")) {
      first = {.action = PackageRequest::Action::remove, .without_dependencies = true, .options = {"--yes"}};
      std::transform(order.specs.begin(), order.specs.end(), std::back_inserter(first.specs),
                     [](const std::string& spec) { return std::string(name_in_spec(spec)); });
    }
    steps.push_back({installer, first});
  }
  steps.push_back(change);
  return steps;
}

std::string spell(const Installer& installer, const PackageRequest& order) {
  std::vector<std::string> steps;
  if (installer.manager == Manager::pip && installer.lacks_pip &&
      words_before_specs(installer, order).front() != "poetry") {
    steps.push_back(shell_command({installer.python, "-m", "ensurepip"}));
  }
  if (!order.version_of.empty()) {
    const Words pip = installer.manager == Manager::uv
                          ? Words{"uv", "pip"}
                          : Words{installer.python.empty() ? "python" : installer.python, "-m", "pip"};
    steps.push_back(fmt::format(R"(version=$({} show {} | sed -n 's/^Version: \([^+]*\).*/\1/p'))", shell_command(pip),
                                shell_word(order.version_of)));
    if (!order.replaces.empty()) {
      steps.emplace_back(R"(: "${version:?}")");
    }
  }
  for (const PackageChange& step : steps_of({installer, order})) {
    steps.push_back(one_command(step));
  }
  return join(steps, " && ");
}

bool names_a_release(std::string_view spec) {
  return !spec.empty() && is_word(spec.front()) && spec.find_first_of("/@\n") == std::string_view::npos &&
         !any_glob_matches({"*.tar*", "*.tgz", "*.zip", "*.conda", "*.whl"}, spec);
}

std::string obstacle_to_installing(const Fix& fix) {
  if (!fix.change.packages || !fix.command.empty()) {
    return "it is done by hand";
  }
  const auto& [installer, request] = *fix.change.packages;
  if (const std::string project = installer.uv_project + installer.poetry_project + installer.pixi_project;
      !project.empty()) {
    return fmt::format("the lock file of {} governs this environment, so the change belongs in that project", project);
  }
  if (realm_of(installer.manager) == Realm::system) {
    return "symdoctor changes no package of the system";
  }
  if (!installer.target_folder.empty() || installer.is_user_site) {
    return fmt::format("{} is not part of an environment",
                       installer.is_user_site ? "the user site" : installer.target_folder);
  }
  if (!installer.is_environment) {
    return "this is a system's Python, which other programs rely on";
  }
  if (request.action == PackageRequest::Action::rebuild ||
      !std::all_of(request.specs.begin(), request.specs.end(), names_a_release)) {
    return "it builds from source or fetches from an address, which cannot be tried first";
  }
  const auto is_blank = [](const std::string& word) { return word.starts_with('$'); };
  return request.version_of.empty() && first_where(request.options, is_blank) == nullptr
             ? ""
             : "the command has a blank for you to fill in";
}

std::string_view tool_name(Manager manager) {
  return tool_of(manager).name;
}

std::string search_command(const files::FileSystem& files, const std::string& library) {
  const std::optional<Manager> manager = system_manager(files);
  return manager ? shell_command(tool_of(*manager).search(library)) : "";
}

}  // namespace symdoctor::packages
