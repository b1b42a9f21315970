#include "symdoctor/base/lists.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

Words pip_words(const Installer& installer, const PackageRequest& order) {
  const bool removes = order.action == PackageRequest::Action::remove;
  // `poetry install` puts back what the lock file says, so another version must go through the project.
  if (!installer.poetry_project.empty() && order.action == PackageRequest::Action::install && order.options.empty()) {
    return {"poetry", "-C", installer.poetry_project, "add"};
  }
  // Without root, a system's Python takes packages only in the user site, which it searches first.
  const bool is_closed = installer.is_externally_managed && installer.needs_sudo && !installer.is_user_site;
  Words words;
  add_if(words, removes && is_closed, "sudo");
  append(words,
         {installer.python.empty() ? "python" : installer.python, "-m", "pip", removes ? "uninstall" : "install"});
  add_if(words, !removes && (installer.is_user_site || is_closed), "--user");
  add_if(words, installer.is_externally_managed, "--break-system-packages");
  add_if(words, order.action == PackageRequest::Action::reinstall || order.action == PackageRequest::Action::rebuild,
         "--force-reinstall");
  add_if(words, !removes && order.is_alone(), "--no-deps");
  if (order.action == PackageRequest::Action::rebuild) {
    append(words, {"--no-build-isolation", "--no-cache-dir"});
    add_for_each_name(words, "--no-binary", order);
  }
  if (!removes && !installer.target_folder.empty()) {
    append(words, {"--upgrade", "--target", installer.target_folder});
  }
  append(words, order.options);
  return words;
}

}  // namespace

const Tool k_pip = {.name = "pip", .words = pip_words};

}  // namespace symdoctor::packages
