// The library is installed, and the loader does not look where it is, or does not find it under that name.

#include <algorithm>

#include "causes.h"
#include "fixes/fixes.h"
#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/libraries.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

constexpr std::size_t k_copies_shown = 3;

bool is_searched(const LoadContext& context, ObjectId asker, const std::string& name, std::string_view folder,
                 std::optional<FoundBy> source = {}) {
  const std::vector<loader::Attempt> attempts = loader::trace_search(context.map, asker, name);
  return any_of(attempts, [&](const loader::Attempt& attempt) {
    return attempt.place.source != FoundBy::cache && attempt.place.source == source.value_or(attempt.place.source) &&
           context.disk().real_path(join_path(context.map.launch->cwd, attempt.folder)) == folder;
  });
}

bool is_configured(const LoadContext& context, std::string_view folder) {
  const std::vector<std::string> folders = inventory::configured_folders(context.system.files());
  return context.map.runtime.libc == loader::Libc::glibc &&
         any_of(folders, [&](const std::string& one) { return context.disk().real_path(one) == folder; });
}

std::string why_not_searched(const LoadContext& context, ObjectId needer, const std::string& name,
                             const std::string& folder) {
  const loader::Object& object = context.object(needer);
  if (loader::is_secure(context.map)) {
    return "The program gains privileges when it starts, so the loader ignores LD_LIBRARY_PATH and most uses of "
           "$ORIGIN.";
  }
  if (object.file->skips_default_folders) {
    return fmt::format("`{}` was linked with -z nodefaultlib, which keeps the loader out of the system's directories.",
                       context.name(needer));
  }
  for (std::optional<ObjectId> ancestor = object.requester; ancestor; ancestor = context.object(*ancestor).requester) {
    if (is_searched(context, *ancestor, name, folder, FoundBy::runpath)) {
      return fmt::format(
          "That directory is in the search path stored in `{}`, but it is a RUNPATH, which serves that file alone and "
          "not the libraries that it loads.",
          context.name(*ancestor));
    }
    if (object.links.runpath && is_searched(context, *ancestor, name, folder, FoundBy::rpath)) {
      return fmt::format(
          "That directory is in the RPATH of `{}`, but `{}` has a RUNPATH of its own, which switches that off.",
          context.name(*ancestor), context.name(needer));
    }
  }
  if (is_configured(context, folder)) {
    return "That directory is listed in ld.so.conf, but the loader reads only ld.so.cache, which has not been rebuilt "
           "since.";
  }
  return "The loader looks only in the search paths stored in the files, in LD_LIBRARY_PATH and in the system's "
         "directories.";
}

// How many of the versions that the needer asks of this name a copy lacks.
std::ptrdiff_t versions_lacked(const LoadContext& context, ObjectId needer, const std::string& name,
                               const std::string& copy) {
  const std::vector<elf::VersionNeed>& needs = context.object(needer).file->version_needs;
  return std::count_if(needs.begin(), needs.end(), [&](const elf::VersionNeed& need) {
    return need.library == name && !elf::defines_version(*context.disk().elf_file(copy), need);
  });
}

// The file is there under its full name, and the link that ldconfig or an installer makes is not.
std::optional<Problem> missing_link(const LoadContext& context, const FaultGroup& group, const std::string& name) {
  for (const std::string& other : context.libraries_starting(library_stem(name), group.needer)) {
    if (context.disk().elf_file(other)->soname != name || base_name(other) == name ||
        !may_stand_in(context, group.needer, other)) {
      continue;
    }
    const std::string folder = context.disk().real_path(std::string(dir_name(other)));
    Fix link = link_fix(join_path(folder, name), std::string(base_name(other)));
    Problem problem{
        .cause = Cause::not_on_the_path,
        .faults = group.faults,
        .title = fmt::format("`{}` is installed as `{}`, and the link under its own name is missing", name,
                             base_name(other)),
        .explanation = "The loader looks for a file of exactly that name. Zip archives and some copies lose symlinks.",
        .evidence = {file_row(context, "installed", other, {"its soname is " + name})},
        .culprit = context.owned(other),
        .trials = {link}};
    if (!is_searched(context, group.needer, name, folder)) {
      problem.trials.clear();
      for (Fix fix : ways_to_reach(context, group.faults, join_path(folder, name))) {
        fix.kind = FixKind::link;
        fix.summary = "make the link, and " + fix.summary;
        fix.change.patches.insert(fix.change.patches.begin(), link.change.patches.front());
        problem.trials.push_back(std::move(fix));
      }
    }
    return problem;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> not_on_the_path(const LoadContext& context, const FaultGroup& group) {
  const std::string& name = group.first().request;
  if (group.kind != MissKind::library || contains(name, "/")) {
    return std::nullopt;
  }
  std::vector<std::string> copies = context.copies_of(name, group.needer);
  if (copies.empty()) {
    return missing_link(context, group, name);
  }
  std::stable_partition(copies.begin(), copies.end(), [&](const std::string& copy) {
    return versions_lacked(context, group.needer, name, copy) == 0;
  });
  copies.resize(std::min(copies.size(), k_copies_shown));
  const std::string folder = context.disk().real_path(std::string(dir_name(copies.front())));
  Problem problem{.cause = Cause::not_on_the_path,
                  .faults = group.faults,
                  .title = fmt::format("`{}` is installed, but not where the loader looks", name),
                  .explanation = why_not_searched(context, group.needer, name, folder),
                  .culprit = context.owned(copies.front())};
  for (const std::string& copy : copies) {
    const bool is_too_old = versions_lacked(context, group.needer, name, copy) != 0;
    problem.evidence.push_back(file_row(context, problem.evidence.empty() ? "installed" : "", copy,
                                        {is_too_old ? "lacks a version that is needed" : ""}));
    append(problem.trials, ways_to_reach(context, group.faults, copy));
  }
  if (is_configured(context, folder)) {
    problem.always = {advice("run-ldconfig", "rebuild the cache, for every user",
                             context.map.launch->user.id == 0 ? "ldconfig" : "sudo ldconfig")};
  }
  problem.fallbacks = {rebuild_fix(context, group.needer, fmt::format("with -Wl,-rpath,{}", folder))};
  return problem;
}

}  // namespace symdoctor::diagnosis
