#include <algorithm>

#include "symdoctor/base/lists.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

// uv's --upgrade and --reinstall take in every dependency, torch included, so each package is named instead.
void add_uv_options(Words& words, const PackageRequest& order, bool is_project) {
  if (order.action == PackageRequest::Action::reinstall || order.action == PackageRequest::Action::rebuild) {
    add_for_each_name(words, "--reinstall-package", order);
  }
  for (const std::string& option : order.options) {
    if (option == "--upgrade" || option == "-U") {
      add_for_each_name(words, "--upgrade-package", order);
    } else if (option == "--force-reinstall") {
      add_for_each_name(words, "--reinstall-package", order);
    } else if (option == "--no-cache-dir") {
      words.emplace_back("--no-cache");
    } else if (option == "--pre") {
      append(words, {"--prerelease", "allow"});
    } else if (is_project && (option == "--index-url" || option == "--extra-index-url" || option == "-i")) {
      words.emplace_back("--index");
    } else if (is_project && option == "-e") {
      words.emplace_back("--editable");
    } else if (!is_project || option != "--no-deps") {
      words.push_back(option);
    }
  }
}

Words uv_words(const Installer& installer, const PackageRequest& order) {
  const bool removes = order.action == PackageRequest::Action::remove;
  // `uv run` puts back what the lock file says. The same version, installed or built again, is left alone.
  const bool keeps_version =
      order.action == PackageRequest::Action::rebuild ||
      (order.action == PackageRequest::Action::reinstall && order.without_dependencies && order.options.empty());
  const bool is_stray = removes && std::none_of(order.specs.begin(), order.specs.end(), [&](const std::string& spec) {
                          return is_in(installer.uv_declared, normal_package_name(name_in(spec)));
                        });
  if (!installer.uv_project.empty() && !keeps_version && !is_stray) {
    Words words = {"uv", removes ? "remove" : "add", "--project", installer.uv_project};
    add_uv_options(words, order, true);
    return words;
  }
  Words words = {"uv", "pip", removes ? "uninstall" : "install"};
  if (!installer.python.empty()) {
    append(words, {"--python", installer.python});
  }
  if (!installer.target_folder.empty()) {
    append(words, {"--target", installer.target_folder});
  }
  add_if(words, installer.is_externally_managed, "--break-system-packages");
  add_if(words, !removes && order.is_alone(), "--no-deps");
  if (order.action == PackageRequest::Action::rebuild) {
    append(words, {"--no-build-isolation", "--no-cache"});
    add_for_each_name(words, "--no-binary", order);
    add_if(words, std::any_of(order.specs.begin(), order.specs.end(), [](auto& spec) { return name_in(spec).empty(); }),
           "--reinstall");
  }
  add_uv_options(words, order, false);
  return words;
}

}  // namespace

const Tool k_uv = {.name = "uv", .words = uv_words};

}  // namespace symdoctor::packages
