#include "symdoctor/base/lists.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

Words conda_words(const Installer& installer, const PackageRequest& order) {
  const bool removes = order.action == PackageRequest::Action::remove;
  // pixi puts back what its lock file says, so a change must go through the project.
  if (!installer.pixi_project.empty()) {
    return {"pixi",
            removes                                             ? "remove"
            : order.action == PackageRequest::Action::reinstall ? "reinstall"
                                                                : "add",
            "--manifest-path", installer.pixi_project};
  }
  Words words = {installer.program.empty() ? "conda" : installer.program, removes ? "remove" : "install"};
  if (!installer.prefix.empty()) {
    append(words, {"-p", installer.prefix});
  }
  if (!removes && !installer.channel.empty() && !is_in(order.options, "-c") && !is_in(order.options, "--channel")) {
    append(words, {"-c", installer.channel});
  }
  add_if(words, order.action == PackageRequest::Action::reinstall, "--force-reinstall");
  add_if(words, order.without_dependencies, removes ? "--force" : "--no-deps");
  append(words, order.options);
  return words;
}

}  // namespace

const Tool k_conda = {.name = "conda", .words = conda_words};

}  // namespace symdoctor::packages
