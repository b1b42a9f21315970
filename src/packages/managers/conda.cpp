#include "symdoctor/base/lists.h"
#include "tools.h"

namespace symdoctor::packages {
namespace {

Words conda_words(const Installer& installer, const PackageRequest& order) {
  const bool removes = order.action == PackageRequest::Action::remove;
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
