// The library is installed, and the loader does not look where it is, or does not find it under that name.

#include <algorithm>

#include "causes.h"
#include "remedies.h"
#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/libraries.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

constexpr std::size_t k_copies_shown = 3;

bool is_searched(const Scene& scene, ObjectId asker, const std::string& name, std::string_view folder,
                 std::optional<FoundBy> source = {}) {
  const std::vector<loader::Attempt> attempts = loader::trace_search(scene.map, asker, name);
  return std::any_of(attempts.begin(), attempts.end(), [&](const loader::Attempt& attempt) {
    return attempt.place.source != FoundBy::cache && attempt.place.source == source.value_or(attempt.place.source) &&
           scene.disk().real_path(join_path(scene.map.launch->cwd, attempt.folder)) == folder;
  });
}

bool is_configured(const Scene& scene, std::string_view folder) {
  const std::vector<std::string> folders = inventory::configured_folders(scene.request.files());
  return scene.map.runtime.libc == loader::Libc::glibc &&
         std::any_of(folders.begin(), folders.end(),
                     [&](const std::string& one) { return scene.disk().real_path(one) == folder; });
}

std::string why_not_searched(const Scene& scene, ObjectId needer, const std::string& name, const std::string& folder) {
  const loader::Object& object = scene.object(needer);
  if (loader::is_secure(scene.map)) {
    return "The program gains privileges when it starts, so the loader ignores LD_LIBRARY_PATH and most uses of "
           "$ORIGIN.";
  }
  if (object.file->skips_default_folders) {
    return fmt::format("`{}` was linked with -z nodefaultlib, which keeps the loader out of the system's directories.",
                       scene.name(needer));
  }
  for (std::optional<ObjectId> ancestor = object.requester; ancestor; ancestor = scene.object(*ancestor).requester) {
    if (is_searched(scene, *ancestor, name, folder, FoundBy::runpath)) {
      return fmt::format(
          "That directory is in the search path stored in `{}`, but it is a RUNPATH, which serves that file alone and "
          "not the libraries that it loads.",
          scene.name(*ancestor));
    }
    if (object.links.runpath && is_searched(scene, *ancestor, name, folder, FoundBy::rpath)) {
      return fmt::format(
          "That directory is in the RPATH of `{}`, but `{}` has a RUNPATH of its own, which switches that off.",
          scene.name(*ancestor), scene.name(needer));
    }
  }
  if (is_configured(scene, folder)) {
    return "That directory is listed in ld.so.conf, but the loader reads only ld.so.cache, which has not been rebuilt "
           "since.";
  }
  return "The loader looks only in the search paths stored in the files, in LD_LIBRARY_PATH and in the system's "
         "directories.";
}

// How many of the versions that the needer asks of this name a copy lacks.
std::ptrdiff_t versions_lacked(const Scene& scene, ObjectId needer, const std::string& name, const std::string& copy) {
  const std::vector<elf::VersionNeed>& needs = scene.object(needer).file->version_needs;
  return std::count_if(needs.begin(), needs.end(), [&](const elf::VersionNeed& need) {
    return need.library == name && !elf::defines_version(*scene.disk().elf_file(copy), need);
  });
}

// The file is there under its full name, and the link that ldconfig or an installer makes is not.
std::optional<Account> missing_link(const Scene& scene, const Complaint& complaint, const std::string& name) {
  for (const std::string& other : scene.libraries_starting(library_stem(name), complaint.needer)) {
    if (scene.disk().elf_file(other)->soname != name || base_name(other) == name ||
        !may_stand_in(scene, complaint.needer, other)) {
      continue;
    }
    const std::string folder = scene.disk().real_path(std::string(dir_name(other)));
    Fix link = link_fix(join_path(folder, name), std::string(base_name(other)));
    Account account{
        .cause = Cause::not_on_the_path,
        .faults = complaint.faults,
        .title = fmt::format("`{}` is installed as `{}`, and the link under its own name is missing", name,
                             base_name(other)),
        .explanation = "The loader looks for a file of exactly that name. Zip archives and some copies lose symlinks.",
        .evidence = {file_row(scene, "installed", other, {"its soname is " + name})},
        .culprit = scene.owned(other),
        .trials = {link}};
    if (!is_searched(scene, complaint.needer, name, folder)) {
      account.trials.clear();
      for (Fix fix : ways_to_reach(scene, complaint.faults, join_path(folder, name))) {
        fix.kind = FixKind::link;
        fix.summary = "make the link, and " + fix.summary;
        fix.command = link.command + " && " + fix.command;
        fix.patches.insert(fix.patches.begin(), link.patches.front());
        account.trials.push_back(std::move(fix));
      }
    }
    return account;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Account> not_on_the_path(const Scene& scene, const Complaint& complaint) {
  const std::string& name = complaint.first().request;
  if (complaint.kind != MissKind::library || contains(name, "/")) {
    return std::nullopt;
  }
  std::vector<std::string> copies = scene.copies_of(name, complaint.needer);
  if (copies.empty()) {
    return missing_link(scene, complaint, name);
  }
  std::stable_partition(copies.begin(), copies.end(), [&](const std::string& copy) {
    return versions_lacked(scene, complaint.needer, name, copy) == 0;
  });
  copies.resize(std::min(copies.size(), k_copies_shown));
  const std::string folder = scene.disk().real_path(std::string(dir_name(copies.front())));
  Account account{.cause = Cause::not_on_the_path,
                  .faults = complaint.faults,
                  .title = fmt::format("`{}` is installed, but not where the loader looks", name),
                  .explanation = why_not_searched(scene, complaint.needer, name, folder),
                  .culprit = scene.owned(copies.front())};
  for (const std::string& copy : copies) {
    const bool is_too_old = versions_lacked(scene, complaint.needer, name, copy) != 0;
    account.evidence.push_back(file_row(scene, account.evidence.empty() ? "installed" : "", copy,
                                        {is_too_old ? "lacks a version that is needed" : ""}));
    append(account.trials, ways_to_reach(scene, complaint.faults, copy));
  }
  if (is_configured(scene, folder)) {
    account.always = {advice("run-ldconfig", "rebuild the cache, for every user",
                             scene.map.launch->user.id == 0 ? "ldconfig" : "sudo ldconfig")};
  }
  account.fallbacks = {rebuild_fix(scene, complaint.needer, fmt::format("with -Wl,-rpath,{}", folder))};
  return account;
}

}  // namespace symdoctor::diagnosis
