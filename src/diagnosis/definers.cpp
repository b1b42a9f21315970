#include <algorithm>
#include <unordered_set>

#include "lookups.h"
#include "substitutes.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {
namespace {

// The link under a library's soname, which outlives an upgrade as the file's full name does not.
std::string by_soname(const LoadContext& context, const std::string& path, const elf::File& file) {
  const std::string link = join_path(dir_name(path), file.soname);
  return !file.soname.empty() && context.disk().elf_file(link) == &file ? link : path;
}

std::vector<std::string> candidates(const LoadContext& context, const FaultGroup& group, std::string_view beside) {
  std::vector<std::string> paths;
  for (const loader::Load& load : context.map.loads) {
    for (const ObjectId id : load.has_failed ? std::vector<ObjectId>() : load.scope) {
      if (id != 0 && context.object(id).is_resident && beside.empty()) {
        paths.push_back(join_path(context.map.launch->cwd, context.object(id).path));
      }
    }
  }
  std::vector<std::string> installed =
      beside.empty() ? context.libraries.starting_with("lib", context.map, context.plan.python.get(), group.needer)
                     : inventory::libraries_in(context.disk(), {std::string(dir_name(beside))});
  const std::vector<std::string> expected = rules::expected_providers(context.system.rules, group.first().miss);
  if (!beside.empty()) {
    std::erase_if(installed, [&](const std::string& path) { return !any_glob_matches(expected, base_name(path)); });
  }
  std::stable_partition(installed.begin(), installed.end(),
                        [&](const std::string& path) { return any_glob_matches(expected, base_name(path)); });
  append(paths, installed);
  return paths;
}

// A library that merely carries a copy of the function is larger than the one that exists to provide it.
bool is_better(const Definer& a, std::uint64_t a_size, const Definer& b, std::uint64_t b_size) {
  if (a.cured.size() != b.cured.size()) {
    return a.cured.size() > b.cured.size();
  }
  return !b.is_open && dir_name(a.path) == dir_name(b.path) && a_size < b_size;
}

}  // namespace

std::optional<Definer> best_definer(const LoadContext& context, const FaultGroup& group, std::string_view beside) {
  std::unordered_set<std::string_view> names_in_scope;
  for (const ObjectId id : loader::lookup_scope(context.map, context.load)) {
    names_in_scope.insert(context.object(id).file->soname);
  }
  names_in_scope.erase("");
  std::optional<Definer> best;
  std::uint64_t best_size = 0;
  std::unordered_set<const elf::File*> seen;
  for (const std::string& path : candidates(context, group, beside)) {
    const auto cures_some = [&](const elf::File& one) { return !context.cured_by(one, group.faults).empty(); };
    const elf::File* file = context.disk().may_be_of_use(path, cures_some) ? context.disk().elf_file(path) : nullptr;
    if (file == nullptr || !seen.insert(file).second || !context.can_load(*file) ||
        names_in_scope.contains(file->soname)) {
      continue;
    }
    Definer definer{.cured = context.cured_by(*file, group.faults)};
    if (definer.cured.empty() || is_second_copy(context, path, *file) || !may_stand_in(context, group.needer, path)) {
      continue;
    }
    definer.path = by_soname(context, path, *file);
    definer.is_open = first_where(context.map.objects, [file](const loader::Object& object) {
                        return object.file == file && object.is_resident;
                      }) != nullptr;
    if (!best || is_better(definer, file->loaded_size, *best, best_size)) {
      best = std::move(definer);
      best_size = file->loaded_size;
    }
    if (best->is_open && best->cured.size() == group.faults.size()) {
      break;
    }
  }
  return best;
}

}  // namespace symdoctor::diagnosis
