#include "library_index.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/inventory/libraries.h"

namespace symdoctor::diagnosis {
namespace {

using namespace std::string_view_literals;

// A file may lie in a home folder or on a huge share, so only this many folders around it are listed.
constexpr std::size_t k_folders_around = 400;

// An application keeps its libraries below its own folder, or beside its `bin`.
std::string tree_around(const std::string& path) {
  constexpr std::array k_parts_of_a_prefix = {"bin"sv, "sbin"sv, "lib"sv, "lib64"sv, "libexec"sv, "plugins"sv};
  const std::string_view folder = dir_name(path);
  const std::string_view parent = dir_name(folder);
  return std::string(is_in(k_parts_of_a_prefix, base_name(folder)) && parent != "/" && parent != "/usr" ? parent
                                                                                                        : folder);
}

}  // namespace

const std::vector<inventory::Modulefile>& LibraryIndex::modules() const {
  std::call_once(m_are_modules_read, [this] { m_modules = inventory::modulefiles(m_system); });
  return m_modules;
}

const LibraryIndex::Paths& LibraryIndex::listing(const std::string& key, const std::function<Paths()>& fill) const {
  const std::scoped_lock lock(m_mutex);
  const auto [found, is_new] = m_listings.try_emplace(key);
  if (is_new) {
    found->second = fill();
    std::stable_sort(found->second.begin(), found->second.end(),
                     [](const std::string& a, const std::string& b) { return base_name(a) < base_name(b); });
  }
  return found->second;
}

std::vector<const LibraryIndex::Paths*> LibraryIndex::listings(const loader::LinkMap& map,
                                                               const python::Interpreter* python,
                                                               loader::ObjectId needer) const {
  const files::FileSystem& files = m_disk.files();
  std::vector<const Paths*> found;
  std::unordered_set<std::string> seen;
  const auto add_folder = [&](const std::string& folder) {
    if (seen.insert(folder).second) {
      found.push_back(&listing("in " + folder, [&] { return inventory::libraries_in(m_disk, {folder}); }));
    }
  };
  if (const std::string path = loader::real_path(map, needer); !path.empty()) {
    add_folder(std::string(dir_name(path)));
    if (const std::string tree = tree_around(path); python == nullptr || !is_under(path, python->prefix)) {
      found.push_back(
          &listing("below " + tree, [&] { return inventory::libraries_below(m_disk, tree, k_folders_around); }));
    }
  }
  if (python != nullptr) {
    found.push_back(&listing("of " + python->executable, [&] { return inventory::libraries_of(m_disk, *python); }));
    add_folder(m_disk.real_path(join_path(python->base_prefix, "lib")));
  }
  for (const std::string& folder : inventory::searched_folders(map, needer)) {
    add_folder(folder);
  }
  for (const std::string& tree : m_trees) {
    if (is_under(loader::real_path(map, needer), tree)) {
      found.push_back(
          &listing("below " + tree, [&] { return inventory::libraries_below(m_disk, tree, k_folders_around); }));
    }
  }
  found.push_back(&listing("elsewhere", [&] {
    std::vector<std::string> folders = inventory::configured_folders(files);
    std::erase_if(folders, [&map](const std::string& folder) { return is_in(map.runtime.default_folders, folder); });
    for (const inventory::Modulefile& module : modules()) {
      append(folders, module.folders);
    }
    append(folders, inventory::toolkit_folders(m_system));
    return inventory::libraries_in(m_disk, folders);
  }));
  return found;
}

std::vector<std::string> LibraryIndex::starting_with(std::string_view prefix, const loader::LinkMap& map,
                                                     const python::Interpreter* python, loader::ObjectId needer) const {
  std::vector<std::string> paths;
  std::unordered_set<std::string_view> seen;
  for (const Paths* listing : listings(map, python, needer)) {
    auto path = std::partition_point(listing->begin(), listing->end(),
                                     [prefix](const std::string& one) { return base_name(one) < prefix; });
    for (; path != listing->end() && base_name(*path).starts_with(prefix); ++path) {
      if (!inventory::is_for_linking_only(*path) && seen.insert(*path).second) {
        paths.push_back(*path);
      }
    }
  }
  return paths;
}

}  // namespace symdoctor::diagnosis
