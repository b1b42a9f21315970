#include <algorithm>
#include <unordered_set>

#include "clues.h"
#include "substitutes.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/rules/advice.h"

namespace symdoctor::diagnosis {
namespace {

// The link under a library's soname, which outlives an upgrade as the file's full name does not.
std::string by_soname(const Scene& scene, const std::string& path, const elf::File& file) {
  const std::string link = join_path(dir_name(path), file.soname);
  return !file.soname.empty() && scene.disk().elf_file(link) == &file ? link : path;
}

std::vector<std::string> candidates(const Scene& scene, const Complaint& complaint, std::string_view beside) {
  std::vector<std::string> paths;
  for (const loader::Load& load : scene.map.loads) {
    for (const ObjectId id : load.has_failed ? std::vector<ObjectId>() : load.scope) {
      if (id != 0 && scene.object(id).is_resident && beside.empty()) {
        paths.push_back(join_path(scene.map.launch->cwd, scene.object(id).path));
      }
    }
  }
  std::vector<std::string> installed =
      beside.empty() ? scene.stock.starting_with("lib", scene.map, scene.target.python.get(), complaint.needer)
                     : inventory::libraries_in(scene.disk(), {std::string(dir_name(beside))});
  const std::vector<std::string> expected = rules::expected_providers(scene.request.rules, complaint.first().miss);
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

std::optional<Definer> best_definer(const Scene& scene, const Complaint& complaint, std::string_view beside) {
  std::unordered_set<std::string_view> names_in_scope;
  for (const ObjectId id : loader::lookup_scope(scene.map, scene.load)) {
    names_in_scope.insert(scene.object(id).file->soname);
  }
  names_in_scope.erase("");
  std::optional<Definer> best;
  std::uint64_t best_size = 0;
  std::unordered_set<const elf::File*> seen;
  for (const std::string& path : candidates(scene, complaint, beside)) {
    const elf::File* file = scene.disk().elf_file(path);
    if (file == nullptr || !seen.insert(file).second || !scene.can_load(*file) ||
        names_in_scope.contains(file->soname)) {
      continue;
    }
    Definer definer{.cured = scene.cured_by(*file, complaint.faults)};
    if (definer.cured.empty() || is_second_copy(scene, path, *file) || !may_stand_in(scene, complaint.needer, path)) {
      continue;
    }
    definer.path = by_soname(scene, path, *file);
    definer.is_open = first_where(scene.map.objects, [file](const loader::Object& object) {
                        return object.file == file && object.is_resident;
                      }) != nullptr;
    if (!best || is_better(definer, file->loaded_size, *best, best_size)) {
      best = std::move(definer);
      best_size = file->loaded_size;
    }
    if (best->is_open && best->cured.size() == complaint.faults.size()) {
      break;
    }
  }
  return best;
}

}  // namespace symdoctor::diagnosis
