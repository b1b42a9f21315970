#include "general.h"

#include <fmt/format.h>

#include "symdoctor/base/path.h"
#include "symdoctor/base/shell.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;
using paste::PastedError;
using paste::PathHints;

Fix look_for(std::string_view library) {
  return advice("find-copies", "see which releases of it are there, and where",
                shell_command({"symdoctor", "why", std::string(library_stem(base_name(library))) + ".so*"}));
}

// The last resort, since no table of ours names the package.
Fix search_packages(const std::string& name, const PathHints& hints) {
  const bool is_alpine = !hints.managers.empty() && hints.managers.back() == Manager::apk;
  if (is_alpine) {
    return advice("install", "install the package that has it", shell_command({"apk", "add", "so:" + name}),
                  FixKind::package);
  }
  return advice(
      "install",
      fmt::format("if there is none, install the package that has it{}; `dnf provides '*/{}'` names it too",
                  hints.is_conda ? ", from the environment's own conda channel or from the system" : "", name),
      shell_command({"apt-file", "search", name}));
}

Finding unreadable_library(const Miss& miss) {
  if (miss.reason == "Too many open files") {
    Finding finding =
        answer(Cause::refused, Confidence::likely,
               fmt::format("the process had no file descriptor left to open `{}`", base_name(miss.library)),
               "Nothing is wrong with the library. The program leaks descriptors, or its limit is too low.");
    finding.fixes = {advice("raise-limit", "raise the limit for this shell", "ulimit -n \"$(ulimit -Hn)\"")};
    return finding;
  }
  Finding finding =
      answer(Cause::bad_file, Confidence::likely,
             fmt::format("`{}` is there, but could not be opened: {}", base_name(miss.library), miss.reason),
             "The user needs read permission on the file and search permission on each folder above it, and each link "
             "on the way must lead somewhere. SELinux and AppArmor can also deny the access.");
  finding.fixes = {contains(miss.library, "/") ? advice("check-path", "look at each step of its path",
                                                        shell_command({"namei", "-l", miss.library}))
                                               : look_for(miss.library)};
  return finding;
}

Finding missing_path(const PastedError& error) {
  const std::string& path = error.miss.library;
  Finding finding = answer(
      Cause::not_installed, Confidence::possible,
      fmt::format("`{}` could not be opened at the path given", base_name(path)),
      fmt::format(
          "A name with a slash is not searched for, so LD_LIBRARY_PATH cannot help. Either the file is not there, "
          "because the build or the download that makes it failed{}; or it is there and was built for a different CPU "
          "architecture, which glibc reports in the same words.",
          path.starts_with('/') ? "" : " or the working directory is not the one that this relative path expects"));
  finding.fixes = {
      advice("identify", "see whether it exists, and which architecture it is for",
             shell_command({"file", "-L", "--", path})),
      advice("build",
             "if it is absent, build or reinstall what should have made it, and read that step's first error")};
  return finding;
}

Finding missing_library(const PastedError& error, const PathHints& hints) {
  const Miss& miss = error.miss;
  const std::string& name = miss.library;
  for (const std::string_view errno_text :
       {"Permission denied", "Operation not permitted", "Too many ", "Input/output error"}) {
    if (miss.reason.starts_with(errno_text)) {
      return unreadable_library(miss);
    }
  }
  if (contains(name, "/")) {
    return missing_path(error);
  }
  const std::string title = fmt::format("`{}` is not installed, or not where the loader looks", name);
  if (contains(miss.reason, "java.library.path")) {
    Finding finding = answer(Cause::not_on_the_path, Confidence::likely, fmt::format("Java did not find `{}`", name),
                             "Java searches `java.library.path` itself, so the loader was never asked.");
    finding.fixes = {advice("java-path", "start Java with `-Djava.library.path=` and the folder that holds it"),
                     look_for(name)};
    return finding;
  }
  if (error.kind == MessageKind::link) {
    Finding finding =
        answer(Cause::not_on_the_path, Confidence::likely, fmt::format("the linker did not find `{}`", name),
               "This is a build error. The linker does not search its -L folders for what a library needs in turn.");
    finding.fixes = {advice("rpath-link", "add `-Wl,-rpath-link,` and the folder that holds it", "", FixKind::rebuild),
                     look_for(name)};
    return finding;
  }
  const std::string stem(library_stem(name));
  const std::string release =
      name.ends_with(".so")
          ? fmt::format("Only `{}.so.N` is installed: the name without a number comes with the -dev or -devel package.",
                        stem)
          : fmt::format(
                "A different version of `{}` is installed, with another number after `.so`: then rebuild or reinstall "
                "{} for that one, or install the version that it was built against.",
                stem, file_name(miss.object, "what needs it"));
  Finding finding =
      answer(Cause::not_installed, Confidence::possible, title,
             fmt::format("Three things give this message. It is not installed. {} Or it lies in a folder that is not "
                         "searched, such as /usr/local/lib before `ldconfig` has run, or the program's own folder.",
                         release));
  finding.fixes = {look_for(name), search_packages(name, hints),
                   advice("add-folder",
                          "if it is in a folder that is not searched, run `sudo ldconfig` for a system folder, or put "
                          "the folder on LD_LIBRARY_PATH for this one command")};
  if (!name.ends_with(".so")) {
    finding.avoid = {
        "Do not link this name to a library with another number: the number changes when the interface does."};
  }
  return finding;
}

bool is_system_path(std::string_view path) {
  return path.starts_with("/lib") || path.starts_with("/usr/lib");
}

Finding missing_version(const PastedError& error, const PathHints& hints) {
  const Miss& miss = error.miss;
  const std::string library = file_name(miss.library, "the library");
  const std::string object = file_name(miss.object, "the file that needs it");
  const bool is_numbered = !split_symbol_version(miss.version).number.empty();
  const std::string conda = paste::conda_prefix_in(paste::folded_path(miss.library));
  const bool is_system = is_system_path(miss.library);
  const std::string_view whose = miss.library.empty() ? ""
                                 : is_system          ? " The loaded copy is the system's."
                                 : conda.empty() ? " The loaded copy is not the system's: it came with an application, "
                                                   "or through LD_LIBRARY_PATH, and may hide a copy that would do."
                                                 : " The loaded copy is a conda environment's.";
  Finding finding = answer(
      is_numbered ? Cause::provider_too_old : Cause::mixed_releases, Confidence::likely,
      fmt::format("the loaded {} is {} than the one that {} was built against", library,
                  is_numbered ? "older" : "a different build", object),
      fmt::format(
          "A symbol version names a release of a library, and this copy has no `{}`.{} If another copy on the machine "
          "has it, the search order is at fault; if none has, {} was built for a newer or a different system.",
          miss.version, whose, object));
  finding.fixes = {
      advice("find-copies", "see which copies have that version", shell_command({"symdoctor", "why", miss.version}))};
  if (!is_system && is_system_path(miss.object)) {
    finding.fixes.push_back(
        advice("drop-folder",
               fmt::format("keep `{}` out of LD_LIBRARY_PATH when system programs run", dir_name(miss.library))));
  }
  if (!conda.empty()) {
    finding.fixes.push_back(
        advice("update", fmt::format("update the conda package of {} in {}", library, conda), "", FixKind::package));
  } else {
    finding.fixes.push_back(
        advice("update", fmt::format("install a newer {}{}", library, is_system ? " through the package manager" : ""),
               "", FixKind::package));
  }
  finding.fixes.push_back(rebuild_fix(error, hints, library));
  return finding;
}

}  // namespace

Finding answer(Cause cause, Confidence confidence, std::string title, std::string explanation) {
  Finding finding = general_finding(cause, Severity::error, std::move(title), std::move(explanation));
  finding.confidence = confidence;
  return finding;
}

std::string file_name(const std::string& path, std::string_view otherwise) {
  return path.empty() ? std::string(otherwise) : fmt::format("`{}`", base_name(path));
}

Fix rebuild_fix(const PastedError& error, const PathHints& hints, std::string_view against) {
  // A folder's name need not be the name of its distribution, so no install command is made from it.
  const std::string what =
      hints.package ? fmt::format("the package of `{}`", hints.package->name) : file_name(error.miss.object, "it");
  const std::string_view how =
      hints.is_conda  ? " (with conda, take both from one channel; with pip, `--no-binary` and `--no-cache-dir`)"
      : hints.package ? " (`pip install --force-reinstall --no-cache-dir --no-binary`)"
                      : "";
  return advice(
      "rebuild",
      fmt::format("rebuild {} against the installed {}, or install a release of it that matches{}", what, against, how),
      "", FixKind::rebuild);
}

Finding general_answer(const PastedError& error, const PathHints& hints) {
  switch (error.miss.kind) {
    case MissKind::symbol:
      return symbol_answer(error, hints);
    case MissKind::library:
      return missing_library(error, hints);
    case MissKind::version:
      return missing_version(error, hints);
    default:
      return refusal_answer(error);
  }
}

}  // namespace symdoctor::explain
