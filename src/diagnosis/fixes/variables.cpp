// Fixes that change a variable, and the choice among all the ways to get another copy of a library.

#include "fixes/fixes.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/loading.h"

namespace symdoctor::diagnosis {
namespace {

constexpr const char* k_path = "LD_LIBRARY_PATH";
constexpr const char* k_preload = "LD_PRELOAD";

std::vector<std::string> entries_of(const LoadContext& context, const char* variable) {
  const std::string_view value = value_of(context.map.launch->environment, variable);
  const std::vector<std::string_view> entries = variable == k_path ? split(value, ":;") : fields(value, ": ");
  return {entries.begin(), entries.end()};
}

Fix list_fix(std::string id, std::string summary, const char* variable, const std::vector<std::string>& entries) {
  // An empty entry, which `$NEW:$UNSET` leaves behind, means the working directory. It is not worth keeping alone.
  const bool is_empty = all_of(entries, [](const std::string& one) { return one.empty(); });
  return environment_fix(std::move(id), std::move(summary),
                         {{variable, is_empty ? std::nullopt : std::optional(join(entries, ":"))}});
}

Fix prepend_fix(const LoadContext& context, std::string id, std::string summary, const char* variable,
                std::vector<std::string> entries) {
  std::vector<std::string> rest = entries_of(context, variable);
  std::erase_if(rest, [&entries](const std::string& entry) { return is_in(entries, entry); });
  append(entries, rest);
  return list_fix(std::move(id), std::move(summary), variable, entries);
}

std::vector<Fix> ways_to_load_first(const LoadContext& context, const std::vector<std::string>& libraries,
                                    const std::string& called, bool is_global = false) {
  std::vector<Fix> fixes = {
      prepend_fix(context, "preload", fmt::format("load {} first, through LD_PRELOAD", called), k_preload, libraries)};
  append(fixes, ways_to_open_at_start(context, libraries, called, is_global));
  return fixes;
}

// Whether one of the parts in the folder needs this one, and the search would give it another copy.
bool is_taken_from_elsewhere(const LoadContext& context, ObjectId needer, const std::string& folder,
                             const std::vector<std::string>& parts, const std::string& name) {
  const auto needs_it = [&](const std::string& part) {
    const elf::File* file = context.disk().elf_file(join_path(folder, part));
    return file != nullptr && any_of(file->links.needs, [&](const elf::Need& need) { return need.name == name; });
  };
  const elf::File* own = context.disk().elf_file(join_path(folder, name));
  const std::vector<loader::Attempt> attempts = loader::trace_search(context.map, needer, name, loader::Trace::files);
  const loader::Attempt* found = loader::deciding_attempt(attempts);
  return own != nullptr && found != nullptr && found->file != own && any_of(parts, needs_it);
}

// The load of one part does not show the parts that are opened on use, and those go wrong in the same way. This is the
// library and all of them that would, each after those that it needs.
std::vector<std::string> with_mixed_parts(const LoadContext& context, ObjectId needer, const std::string& library) {
  const std::string folder(dir_name(library));
  const rules::OpensRule* rule = first_where(context.system.rules.loading().opens, [&](const rules::OpensRule& one) {
    return is_in(one.names, base_name(library));
  });
  if (rule == nullptr) {
    return {library};
  }
  std::vector<std::string> parts;
  for (const std::string& name : rule->names) {
    if (name == base_name(library) || is_taken_from_elsewhere(context, needer, folder, rule->names, name)) {
      parts.push_back(join_path(folder, name));
    }
  }
  return parts;
}

}  // namespace

std::vector<Fix> ways_to_drop(const LoadContext& context, const loader::Place& place) {
  // A login node cannot show what the compute nodes would lose with a module's entry.
  if (place.source != FoundBy::library_path || !value_of(context.map.launch->environment, "LOADEDMODULES").empty()) {
    return {};
  }
  const auto real = [&context](const std::string& entry) {
    return context.disk().real_path(join_path(context.map.launch->cwd, entry));
  };
  std::vector<std::string> entries = entries_of(context, k_path);
  std::erase_if(entries, [&](const std::string& entry) { return real(entry) == real(place.entry); });
  const std::string entry =
      place.entry.empty() ? "the empty entry, which means the working directory," : "`" + place.entry + "`";
  return {list_fix("drop-path-entry",
                   fmt::format("remove {}{} from LD_LIBRARY_PATH", entry,
                               entries.empty() && !place.entry.empty() ? ", the only entry," : ""),
                   k_path, entries)};
}

std::vector<Fix> ways_to_unload(const LoadContext& context, std::string_view name_or_path) {
  std::vector<std::string> entries = entries_of(context, k_preload);
  if (std::erase_if(entries, [&](const std::string& entry) {
        return entry == name_or_path || entry == base_name(name_or_path);
      }) == 0) {
    return {};
  }
  return {list_fix("drop-preload", fmt::format("remove `{}` from LD_PRELOAD", base_name(name_or_path)), k_preload,
                   entries)};
}

std::vector<Fix> ways_to_be_rid_of(const LoadContext& context, ObjectId id) {
  const loader::Object& object = context.object(id);
  return object.is_preload ? ways_to_unload(context, object.path) : ways_to_drop(context, object.place);
}

std::vector<Fix> ways_to_preload(const LoadContext& context, const std::string& library) {
  return ways_to_load_first(context, {library}, fmt::format("that `{}`", base_name(library)), true);
}

EnvironmentChange with_preload(const LoadContext& context, const std::string& library) {
  return prepend_fix(context, "", "", k_preload, {library}).change.variables;
}

std::vector<Fix> ways_to_reach(const LoadContext& context, const Faults& faults, const std::string& library) {
  const std::string folder = context.disk().real_path(std::string(dir_name(library)));
  const std::string copy = join_path(folder, base_name(library));
  // The name is all that is wanted, so its symbols are lent to no other library.
  std::vector<Fix> fixes = ways_to_load_first(context, {copy}, fmt::format("that `{}`", base_name(copy)));
  append(fixes, ways_to_point_at(context, faults, folder));
  if (const std::vector<std::string> parts = with_mixed_parts(context, faults.front()->needer.value_or(0), copy);
      parts.size() > 1) {
    for (Fix& fix : fixes) {
      fix.summary += "; the other parts beside it need the same";
    }
    // These have the ids of the ways for one part, which stand in only where these do not help.
    const std::vector<Fix> whole =
        ways_to_load_first(context, parts, fmt::format("those {} parts of one version", parts.size()));
    fixes.insert(fixes.begin(), whole.begin(), whole.end());
  }
  // An environment's `lib` holds hundreds of libraries, which would then win in every program of the shell.
  constexpr std::size_t k_crowd = 100;
  if (context.system.files().list_or_empty(folder).size() < k_crowd || !context.plan.python ||
      !is_under(folder, context.plan.python->prefix)) {
    fixes.insert(fixes.begin(),
                 prepend_fix(context, "prepend-path-entry", fmt::format("put `{}` first on LD_LIBRARY_PATH", folder),
                             k_path, {folder}));
  }
  return fixes;
}

}  // namespace symdoctor::diagnosis
