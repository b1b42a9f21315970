// A search that succeeds by the grace of this shell, this working directory or a build tree that is still there.

#include <algorithm>
#include <set>

#include "checks.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

Problem fragile(std::string title, std::string explanation, Fix fix) {
  return {.cause = Cause::fragile_path,
          .title = std::move(title),
          .explanation = std::move(explanation),
          .always = {std::move(fix)},
          .severity = Severity::note};
}

// Only a launch without the variable can tell: a package may have another way to the library, as torch has.
std::set<std::string> lost_without_library_path(const LoadContext& context) {
  loader::Launch launch = context.plan.launch;
  launch.environment.erase("LD_LIBRARY_PATH");
  std::set<std::string> names;
  for (const loader::Load& load : target::resolve(context.system.rules, launch).loads) {
    for (const Fault& fault : load.faults) {
      if (fault.miss.kind == MissKind::library && load.open.on_failure <= OnFailure::swallowed) {
        names.insert(fault.request);
      }
    }
  }
  return names;
}

void add_library_path(const LoadContext& context, std::vector<Problem>& problems) {
  std::optional<std::set<std::string>> lost;
  for (ObjectId id = 0; id < context.map.objects.size(); ++id) {
    const loader::Object& object = context.object(id);
    if (!object.is_resident || object.place.source != FoundBy::library_path || object.names.empty() ||
        rules::driver_of(context.system.rules, context.name(id))) {
      continue;
    }
    if (!lost) {
      lost = lost_without_library_path(context);
    }
    if (lost->contains(object.names.front())) {
      const std::string folder(dir_name(join_path(context.map.launch->cwd, object.path)));
      Problem problem = fragile(
          fmt::format("what is loaded from `{}` is found only through LD_LIBRARY_PATH", folder),
          "It will not load where the variable is not set: in a service, a cron job, an IDE or under sudo.",
          advice("set-runpath", "name the folder in the RUNPATH of the files that need it, or in /etc/ld.so.conf"));
      problem.objects = {context.owned(context.path(object.requester.value_or(0)))};
      std::erase_if(problem.objects, [](const OwnedFile& file) { return file.path.empty(); });
      problem.evidence = {loaded_row(context, id)};
      problem.culprit.path = folder;
      problems.push_back(std::move(problem));
    }
  }
}

// A file that has not left the build tree may well point into it.
bool leads_into_a_build(const LoadContext& context, ObjectId id, std::string_view entry) {
  std::string folder = "/";
  for (const std::string_view part : fields(entry, "/")) {
    folder = join_path(folder, part);
    if (is_under(context.path(id), folder) || is_under(context.object(id).path, folder)) {
      continue;
    }
    const auto has = [&](const char* name) {
      return context.disk().is_folder(folder) && context.disk().image(join_path(folder, name)).has_value();
    };
    if (rules::is_listed(context.system.rules, "build-folders", part) || has("CMakeCache.txt") || has("build.ninja")) {
      return true;
    }
  }
  return false;
}

void add_entry(const LoadContext& context, ObjectId id, std::string_view entry, std::vector<Problem>& problems) {
  const bool is_relative = !entry.starts_with('/');
  if (entry.starts_with('$') || (!is_relative && !leads_into_a_build(context, id, entry))) {
    return;
  }
  std::vector<Evidence> found;
  for (ObjectId other = 0; other < context.map.objects.size(); ++other) {
    if (const loader::Place& place = context.object(other).place; place.owner == id && place.entry == entry) {
      found.push_back(loaded_row(context, other));
    }
  }
  // Published packages are full of entries that lead nowhere, and their users can do nothing about those. auditwheel
  // before 6.0 wrote `NAME.libs` itself.
  const OwnedFile file = context.owned(context.path(id));
  if (found.empty() && ((file.package && !file.package->is_self_built) || (is_relative && entry.ends_with(".libs")))) {
    return;
  }
  const std::string_view tag = context.object(id).links.runpath ? "RUNPATH" : "RPATH";
  const Fix fix = advice("set-runpath", "link with a search path that starts from `$ORIGIN`, or with none");
  Problem problem =
      is_relative
          ? fragile(entry.empty() ? fmt::format("an empty {} entry means the working directory", tag)
                                  : fmt::format("the {} entry `{}` is relative to the working directory", tag, entry),
                    "What loads depends on where the program is started, and on who can write there.", fix)
          : fragile(fmt::format("the {} entry `{}` leads into a build directory", tag, entry),
                    "What loads depends on that directory, which other machines lack and a clean build removes.", fix);
  problem.objects = {file};
  problem.evidence = std::move(found);
  problems.push_back(std::move(problem));
}

}  // namespace

std::vector<Problem> fragile_path(const LoadContext& context) {
  std::vector<Problem> problems;
  if (context.map.is_stopped) {
    return problems;
  }
  // What a script sets for its own program is always set.
  if (!is_in(context.plan.target.overwritten_variables, "LD_LIBRARY_PATH")) {
    add_library_path(context, problems);
  }
  for (ObjectId id = 0; id < context.map.objects.size(); ++id) {
    const loader::Object& object = context.object(id);
    if (context.map.loads[object.load].faults.empty()) {
      for (const std::string_view entry : split(object.links.runpath.value_or(object.links.rpath.value_or("")), ":")) {
        add_entry(context, id, entry, problems);
      }
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
