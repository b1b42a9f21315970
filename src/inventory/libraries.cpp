#include "symdoctor/inventory/libraries.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/loader/search.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::inventory {
namespace {

using namespace std::string_view_literals;

bool may_hold_libraries(std::string_view folder) {
  constexpr std::array k_barren = {"__pycache__"sv, "include"sv, "conda-meta"sv, "terminfo"sv,
                                   "locale"sv,      "man"sv,     ".git"sv};
  return !is_in(k_barren, folder) && !folder.ends_with(".dist-info") && !folder.ends_with(".egg-info");
}

bool is_library(const files::Entry& entry) {
  return is_library_name(entry.name) &&
         (entry.type == files::FileType::regular || entry.type == files::FileType::symlink);
}

bool names_a_home(std::string_view variable) {
  constexpr std::array k_endings = {"_HOME", "ROOT", "_PATH", "_PREFIX", "_DIR"};
  return std::any_of(k_endings.begin(), k_endings.end(),
                     [variable](const char* ending) { return variable.ends_with(ending); });
}

}  // namespace

std::vector<std::string> libraries_below(const loader::Disk& disk, const std::string& folder,
                                         std::size_t most_folders) {
  constexpr std::size_t k_worth_threads = 64;
  std::vector<std::string> libraries;
  for (std::vector<std::string> level = {folder}; !level.empty() && most_folders > 0;) {
    level.resize(std::min(level.size(), most_folders));
    most_folders -= level.size();
    std::vector<const std::vector<files::Entry>*> listings(level.size());
    parallel_for(
        level.size(), [&](std::size_t i) { listings[i] = &disk.entries(level[i]); },
        level.size() < k_worth_threads ? 1 : 0);
    std::vector<std::string> deeper;
    for (std::size_t i = 0; i < level.size(); ++i) {
      for (const files::Entry& entry : *listings[i]) {
        if (is_library(entry)) {
          libraries.push_back(join_path(level[i], entry.name));
        } else if (entry.type == files::FileType::directory && may_hold_libraries(entry.name)) {
          deeper.push_back(join_path(level[i], entry.name));
        }
      }
    }
    level = std::move(deeper);
  }
  std::sort(libraries.begin(), libraries.end());
  return libraries;
}

std::vector<std::string> libraries_in(const loader::Disk& disk, const std::vector<std::string>& folders) {
  std::vector<std::string> libraries;
  for (const std::string& folder : folders) {
    append(libraries, libraries_below(disk, folder, 1));
  }
  return libraries;
}

std::vector<std::string> libraries_of(const loader::Disk& disk, const python::Interpreter& python) {
  std::vector<std::string> trees;
  // The `lib` of /usr is the whole system's, which the loader's own places cover.
  if (!python.prefix.empty() && python.prefix != "/usr" && python.prefix != "/") {
    trees.push_back(disk.real_path(join_path(python.prefix, "lib")));
  }
  for (const std::string& site : python.site_folders) {
    const std::string real = disk.real_path(site);
    if (std::none_of(trees.begin(), trees.end(), [&real](const std::string& tree) { return is_under(real, tree); })) {
      trees.push_back(real);
    }
  }
  std::vector<std::string> libraries;
  for (const std::string& tree : trees) {
    append(libraries, libraries_below(disk, tree));
  }
  return libraries;
}

std::vector<std::string> searched_folders(const loader::LinkMap& map, loader::ObjectId needer) {
  std::vector<std::string> folders;
  if (map.objects.size() <= loader::k_interpreter) {
    return folders;
  }
  std::unordered_set<std::string> seen;
  // An ancestor's RUNPATH is not searched, but it is where its author put the libraries.
  for (std::optional<loader::ObjectId> id = needer; id; id = map.objects[*id].requester) {
    for (const loader::Attempt& attempt : loader::trace_search(map, *id, "lib")) {
      if (attempt.place.source == FoundBy::cache || attempt.outcome == loader::Outcome::no_folder) {
        continue;
      }
      if (std::string real = map.launch->disk->real_path(join_path(map.launch->cwd, attempt.folder));
          seen.insert(real).second) {
        folders.push_back(std::move(real));
      }
    }
  }
  return folders;
}

std::vector<std::string> configured_folders(const files::FileSystem& files) {
  constexpr std::string_view k_include = "include";
  std::vector<std::string> folders;
  std::vector<std::string> sources = {"/etc/ld.so.conf"};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const std::string source = sources[i];
    const files::Contents contents = files.read_or_empty(source);
    for (const std::string_view whole_line : fields(contents.bytes, "\n")) {
      const std::string_view line = trim(whole_line.substr(0, whole_line.find('#')));
      if (line.starts_with('/')) {
        add_once(folders, std::string(line));
      } else if (line.starts_with(k_include)) {
        for (const std::string& more : files.find(std::string(dir_name(source)), trim(line.substr(k_include.size())))) {
          add_once(sources, files.real_path_or_same(more));
        }
      }
    }
  }
  return folders;
}

std::vector<std::string> toolkit_folders(const System& system) {
  const loader::Disk& disk = system.disk();
  std::vector<std::string> homes;
  for (const auto& [name, value] : system.launch.environment) {
    if (names_a_home(name) && value.starts_with('/') && !contains(value, ":")) {
      homes.push_back(value);
    }
  }
  for (const auto& [pattern, who] : rules::rows_of(system.rules, "toolkit-places")) {
    append(homes, disk.files().find("/", pattern));
  }
  std::vector<std::string> folders;
  for (const std::string& home : homes) {
    for (const auto& [name, who] : rules::rows_of(system.rules, "toolkit-libraries")) {
      if (const std::string folder = join_path(home, name); disk.is_folder(folder)) {
        add_once(folders, disk.real_path(folder));
      }
    }
  }
  return folders;
}

bool is_for_linking_only(std::string_view path) {
  return contains(path, "/stubs/") || contains(path, "-linux-gnu/sysroot/");
}

}  // namespace symdoctor::inventory
