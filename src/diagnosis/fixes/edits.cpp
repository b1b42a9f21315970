// Fixes that write a file. Each comes with patches, so that it can be tried first.

#include <fmt/format.h>

#include <algorithm>

#include "fixes/fixes.h"
#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/journal/journal.h"
#include "symdoctor/loader/search.h"

namespace symdoctor::diagnosis {
namespace {

bool is_system_file(const LoadContext& context, ObjectId id) {
  const std::optional<Package> package = context.package(id);
  return package && package->place.empty();
}

// The objects behind these faults, if every one of them may be edited.
std::vector<ObjectId> editable_needers(const LoadContext& context, const Faults& faults) {
  std::vector<ObjectId> needers;
  for (const Fault* fault : faults) {
    add_once(needers, fault->needer.value_or(0));
  }
  const bool all_may =
      !any_of(needers, [&](ObjectId id) { return context.path(id).empty() || is_system_file(context, id); });
  return all_may ? needers : std::vector<ObjectId>();
}

// Relative to $ORIGIN where the two move together: in one environment, or outside any in one tree.
std::string entry_for(const LoadContext& context, ObjectId id, const std::string& folder) {
  const std::string origin = context.disk().real_path(join_path(context.map.launch->cwd, context.object(id).origin));
  const std::string way = relative_path(origin, folder);
  const std::vector<std::string_view> steps = fields(way, "/");
  const auto ups = static_cast<std::size_t>(std::count(steps.begin(), steps.end(), ".."));
  const bool move_together = is_in_environment(context, id, origin) || is_in_environment(context, id, folder)
                                 ? is_in_environment(context, id, origin) && is_in_environment(context, id, folder)
                                 : fields(origin, "/").size() >= ups + 2;
  return move_together ? join_path("$ORIGIN", way) : folder;
}

// Ends the name of a file that a repair makes, so that two repairs share a name only when they share the contents.
std::string tag_for(const std::string& contents) {
  return fmt::format("{:08x}", journal::digest_of(contents).crc32);
}

void add_search_path(const LoadContext& context, Fix& fix, ObjectId id, const std::string& folder, bool as_rpath) {
  const elf::Links& links = context.object(id).links;
  const std::string_view old_list = links.runpath.value_or(links.rpath.value_or(""));
  const std::string entry = entry_for(context, id, folder);
  std::vector<std::string> entries = {entry};
  for (const std::string_view old_entry : split(old_list, ":")) {
    add_once(entries, std::string(old_entry));
  }
  const std::string list = join(entries, ":");
  fix.change.patches.push_back({as_rpath ? Patch::Kind::set_rpath : Patch::Kind::set_runpath, context.path(id), list});
}

// One file holds all the lines, since Python reads the files in the order of their names. Only in an environment's own
// site directory: the system's belongs to its package manager.
bool add_start_opens(const LoadContext& context, Fix& fix, const std::vector<std::string>& libraries, bool is_global) {
  const python::Interpreter* python = context.plan.python.get();
  const auto is_own = [python](const std::string& site) { return is_under(site, python->prefix); };
  const std::string* site =
      python != nullptr && python->prefix != "/usr" ? first_where(python->site_folders, is_own) : nullptr;
  if (site == nullptr || context.map.launch->executable != python->executable) {
    return false;
  }
  const std::string path = join_path(context.disk().real_path(*site),
                                     fmt::format("symdoctor-{}-{}.pth", library_stem(base_name(libraries.front())),
                                                 tag_for(join(libraries, ":") + (is_global ? ":" : ""))));
  for (const std::string& library : libraries) {
    fix.change.patches.push_back({.kind = Patch::Kind::open_at_start,
                                  .path = path,
                                  .value = library,
                                  .is_global = is_global,
                                  .prefix = context.disk().real_path(python->prefix)});
  }
  return true;
}

// The soname survives an upgrade of the library, where a name with its full version would not.
std::string name_to_ask_for(const LoadContext& context, const std::string& library) {
  const elf::File* file = context.disk().elf_file(library);
  const bool has_link =
      file != nullptr && !file->soname.empty() &&
      context.disk().real_path(join_path(dir_name(library), file->soname)) == context.disk().real_path(library);
  return std::string(has_link ? file->soname : base_name(library));
}

// Beside the journal that will record it.
std::string stub_home(const LoadContext& context) {
  if (const python::Interpreter* python = context.plan.python.get(); python != nullptr && python->prefix != "/usr") {
    return journal::home_in(context.disk().real_path(python->prefix));
  }
  const std::string home = journal::user_home(context.map.launch->environment);
  return home.empty() ? "" : journal::home_in(context.disk().real_path(std::string(dir_name(home))));
}

}  // namespace

std::vector<Fix> ways_to_open_at_start(const LoadContext& context, const std::vector<std::string>& libraries,
                                       std::string_view called, bool is_global) {
  Fix fix{.id = "open-at-start",
          .kind = FixKind::edit,
          .summary = fmt::format("make this Python load {} when it starts", called)};
  return add_start_opens(context, fix, libraries, is_global) ? std::vector{fix} : std::vector<Fix>();
}

std::vector<Fix> ways_to_point_at(const LoadContext& context, const Faults& faults, const std::string& folder) {
  const std::vector<ObjectId> needers = editable_needers(context, faults);
  if (needers.empty()) {
    return {};
  }
  // A RUNPATH would lose to LD_LIBRARY_PATH, and would switch off every RPATH that the file has or inherits.
  const bool as_rpath =
      faults.front()->miss.kind != MissKind::library || !context.object(needers.front()).links.runpath;
  Fix fix{
      .id = as_rpath ? "set-rpath" : "set-runpath",
      .kind = FixKind::edit,
      .summary = fmt::format(
          "make {} look in `{}`",
          needers.size() == 1 ? "`" + context.name(needers.front()) + "`" : count_of(needers.size(), "file"), folder)};
  for (const ObjectId id : needers) {
    add_search_path(context, fix, id, folder, as_rpath);
  }
  return {fix};
}

std::vector<Fix> ways_to_link_in(const LoadContext& context, const Faults& faults, const std::string& library) {
  const std::vector<ObjectId> needers = editable_needers(context, faults);
  const std::string name = name_to_ask_for(context, library);
  Fix fix{.id = "add-needed",
          .kind = FixKind::edit,
          .summary = fmt::format("add `{}` to the libraries that the file asks for", name)};
  for (const ObjectId id : needers) {
    fix.change.patches.push_back({Patch::Kind::add_needed, context.path(id), name});
    if (loader::deciding_attempt(loader::trace_search(context.map, id, name, loader::Trace::files)) == nullptr) {
      add_search_path(context, fix, id, context.disk().real_path(std::string(dir_name(library))),
                      !context.object(id).links.runpath);
    }
  }
  return needers.empty() ? std::vector<Fix>() : std::vector{fix};
}

std::vector<Fix> ways_to_clear_execstack(const LoadContext& context, ObjectId id) {
  Fix fix{.id = "clear-execstack",
          .kind = FixKind::edit,
          .summary = "clear the flag, which is nearly always set by accident"};
  fix.change.patches = {{Patch::Kind::clear_execstack, context.path(id)}};
  return is_system_file(context, id) ? std::vector<Fix>() : std::vector{fix};
}

std::vector<Fix> ways_to_stub(const LoadContext& context, const Faults& faults, const std::string& rule,
                              const std::map<std::string, std::int64_t>& functions) {
  const std::string home = stub_home(context);
  if (home.empty()) {
    return {};
  }
  std::string source;
  for (const auto& [name, result] : functions) {
    source += fmt::format("{} {} ", name, result);
  }
  const std::vector<ObjectId> needers = editable_needers(context, faults);
  // Each repair has a stub of its own, so that each can be taken back alone.
  const auto variant = [&](const char* id, const char* how, const std::string& user) {
    const std::string path =
        fmt::format("{}/stubs/lib{}-{}.so", home, replace_all(rule, "/", "-"), tag_for(id + user + source));
    Fix fix{.id = id,
            .kind = FixKind::stub,
            .summary = fmt::format("add {} {}", count_of(functions.size(), "stub function"), how)};
    fix.change.patches = {{Patch::Kind::stub, path, "", functions}};
    return std::pair(fix, path);
  };
  std::vector<Fix> fixes;
  if (!needers.empty()) {
    auto [linked, path] =
        variant("stub-needed", "to the file that needs them", relative_path(home, context.path(needers.front())));
    for (const ObjectId id : needers) {
      // musl expands no $ORIGIN in a need.
      const bool is_relative = context.map.runtime.libc == loader::Libc::glibc && is_in_environment(context, id, path);
      linked.change.patches.push_back(
          {Patch::Kind::add_needed, context.path(id),
           is_relative ? join_path(entry_for(context, id, std::string(dir_name(path))), base_name(path)) : path});
    }
    fixes.push_back(std::move(linked));
  }
  if (auto [at_start, path] = variant("stub", "that this Python loads when it starts", "");
      add_start_opens(context, at_start, {path}, true)) {
    fixes.push_back(std::move(at_start));
  }
  auto [preloaded, path] = variant("stub-preload", "through LD_PRELOAD", "");
  preloaded.change.variables = with_preload(context, path);
  fixes.push_back(std::move(preloaded));
  return fixes;
}

Fix link_fix(const std::string& path, const std::string& destination) {
  return {.id = "link-soname",
          .kind = FixKind::link,
          .summary = fmt::format("make the link `{}`, to the file that has that soname", base_name(path)),
          .change = {.patches = {{Patch::Kind::link, path, destination}}}};
}

}  // namespace symdoctor::diagnosis
