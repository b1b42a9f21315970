#include "fixes/side_effects.h"

#include <map>

#include <elf.h>
#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/loader/search.h"

namespace symdoctor::diagnosis {
namespace {

bool has_loaded(const loader::LinkMap& map, const elf::File* file) {
  return any_of(map.objects, [file](const loader::Object& object) { return object.file == file; });
}

bool adds_a_preload(const LoadContext& context, const Fix& fix) {
  const auto change = fix.change.variables.find("LD_PRELOAD");
  const std::vector<std::string_view> old = fields(value_of(context.map.launch->environment, "LD_PRELOAD"), ": ");
  return change != fix.change.variables.end() && change->second &&
         any_of(fields(*change->second, ": "), [&old](std::string_view entry) { return !is_in(old, entry); });
}

// What the fix loads before anything asks for it: its preloads and start lines, with all that those need.
std::vector<ObjectId> loaded_early(const LoadContext& context, const Fix& fix, const loader::LinkMap& after) {
  const bool preloads = adds_a_preload(context, fix);
  std::vector<ObjectId> early;
  for (ObjectId id = 0; id < after.objects.size(); ++id) {
    const loader::Object& object = after.objects[id];
    const auto was_there = [&](const loader::Object& old) { return old.file == object.file && old.load == 0; };
    const auto opens_it = [&](const Patch& patch) {
      return patch.kind == Patch::Kind::open_at_start && patch.value == after.loads[object.load].open.name;
    };
    const bool is_preloaded = object.load == 0 && preloads && !any_of(context.map.objects, was_there);
    if (object.stub == nullptr && (is_preloaded || any_of(fix.change.patches, opens_it))) {
      early.push_back(id);
    }
  }
  return early;
}

// The folder that the fix puts first on LD_LIBRARY_PATH, if it does.
std::optional<std::string> folder_put_first(const LoadContext& context, const Fix& fix) {
  const auto change = fix.change.variables.find("LD_LIBRARY_PATH");
  const std::string_view value =
      change != fix.change.variables.end() && change->second ? *change->second : std::string_view();
  const std::vector<std::string_view> now = split(value, ":;");
  const std::vector<std::string_view> old = split(value_of(context.map.launch->environment, "LD_LIBRARY_PATH"), ":;");
  return !now.empty() && now.size() >= old.size() ? std::optional(std::string(now.front())) : std::nullopt;
}

bool has_all_of(const elf::File& file, const elf::File& other) {
  const std::vector<elf::Symbol> symbols = elf::exported_symbols(other);
  return all_of(symbols,
                [&](const elf::Symbol& symbol) { return symbol.is_weak() || elf::exports(file, symbol.name); });
}

// Whether a reference to one of the other's functions would bind to this file, were it first in scope.
bool interposes(const loader::Runtime& runtime, const elf::File& file, const elf::File& other) {
  const std::vector<elf::Symbol> symbols = elf::exported_symbols(other);
  return any_of(symbols, [&](const elf::Symbol& symbol) {
    return symbol.type == STT_FUNC && !symbol.is_weak() && symbol.name != "_init" && symbol.name != "_fini" &&
           loader::offers(runtime, file, symbol.name, elf::version_of(other, symbol));
  });
}

}  // namespace

bool spoils_the_process(const LoadContext& context, ObjectId needer, const Fix& fix, const loader::LinkMap& after) {
  for (const ObjectId id : loaded_early(context, fix, after)) {
    const elf::File* file = after.objects[id].file;
    const auto is_namesake = [&](const loader::Object& other) {
      return other.is_resident && other.file != file && !file->soname.empty() && other.file->soname == file->soname;
    };
    if (any_of(after.objects, is_namesake)) {
      return true;
    }
  }
  // To take an entry away brings nothing in, and a file from outside the environment may have a copy of its own.
  const bool adds =
      !fix.change.patches.empty() || folder_put_first(context, fix) || !loaded_early(context, fix, after).empty();
  const std::optional<Package> package = context.package(needer);
  if (!adds || (!is_in_environment(context, needer, context.path(needer)) && !(package && package->place.empty()))) {
    return false;
  }
  for (ObjectId id = 0; id < context.map.objects.size(); ++id) {
    const auto now = after.by_name.find(context.name(id));
    if (now != after.by_name.end() && !has_loaded(after, context.object(id).file) &&
        is_in_environment(context, needer, context.path(id)) &&
        !is_in_environment(context, needer, loader::real_path(after, now->second))) {
      return true;
    }
  }
  return false;
}

std::string hidden_by(const LoadContext& context, ObjectId needer, const Fix& fix, const loader::LinkMap& after) {
  // By name. A global library also answers for the symbols of its other major releases, so it is listed by its stem
  // too.
  std::map<std::string, const elf::File*, std::less<>> brought;
  for (const ObjectId id : loaded_early(context, fix, after)) {
    const std::string name = loader::usual_name(after, id);
    brought[name] = after.objects[id].file;
    if (is_in(after.global_scope, id)) {
      brought[std::string(library_stem(name))] = after.objects[id].file;
    }
  }
  if (const std::optional<std::string> folder = folder_put_first(context, fix)) {
    for (const std::string& path : inventory::libraries_in(context.disk(), {*folder})) {
      brought[std::string(base_name(path))] = context.disk().elf_file(path);
    }
  }
  if (brought.empty()) {
    return "";
  }
  for (const std::string& path : context.libraries.starting_with("", context.map, context.plan.python.get(), needer)) {
    const std::string name(base_name(path));
    const auto winner = brought.contains(name) ? brought.find(name) : brought.find(library_stem(name));
    const elf::File* copy =
        winner != brought.end() && winner->second != nullptr ? context.disk().elf_file(path) : nullptr;
    if (copy == nullptr || copy == winner->second || !context.can_load(*copy) ||
        (winner->first != name && !interposes(after.runtime, *winner->second, *copy))) {
      continue;
    }
    const std::vector<loader::Attempt> attempts = loader::trace_search(context.map, 0, name, loader::Trace::files);
    const loader::Attempt* found = loader::deciding_attempt(attempts);
    const bool is_the_systems = found != nullptr && found->file == copy && found->place.source >= FoundBy::cache;
    const bool has_users = is_the_systems || is_in_environment(context, needer, path);
    // The copy at fault is meant to be hidden, as long as its other users lose nothing.
    if (has_users && !(has_loaded(context.map, copy) && has_all_of(*winner->second, *copy))) {
      return path;
    }
  }
  return "";
}

}  // namespace symdoctor::diagnosis
