// rpm keeps its records in a binary database, which is not read: its files are shown without an owner.

#include "tools.h"

namespace symdoctor::packages {
namespace {

Words dnf_words(const Installer& installer, const PackageRequest& order) {
  const char* verb = order.action == PackageRequest::Action::remove      ? "remove"
                     : order.action == PackageRequest::Action::reinstall ? "reinstall"
                                                                         : "install";
  return {installer.program.empty() ? "dnf" : installer.program, verb};
}

bool has_rpm(const files::FileSystem& files) {
  return files.is_folder("/var/lib/rpm") || files.is_folder("/usr/lib/sysimage/rpm");
}

std::string yum_if_alone(const files::FileSystem& files) {
  return !files.is_file("/usr/bin/dnf") && files.is_file("/usr/bin/yum") ? "yum" : "";
}

}  // namespace

const Tool k_rpm = {.name = "dnf",
                    .words = dnf_words,
                    .is_on = has_rpm,
                    .search = [](const std::string& library) { return Words{"dnf", "provides", "*/" + library}; },
                    .program_on = yum_if_alone};

}  // namespace symdoctor::packages
