#include "scan_root.h"

#include <algorithm>
#include <array>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/python/modules.h"

namespace symdoctor::scan {
namespace {

using namespace std::string_view_literals;
using files::Entry;
using files::FileType;

bool lists(const std::vector<Entry>& entries, std::string_view name) {
  return first_where(entries, [name](const Entry& entry) { return entry.name == name; }) != nullptr;
}

// Outside an environment and the system's folders, a name tells nothing of what a file is.
bool is_free_form(const ScanRoot& scan_root, std::string_view path) {
  return !scan_root.python && !is_in_system_folder(path);
}

bool is_worth_entering(const ScanRoot& scan_root, const std::string& path, const std::vector<Entry>& siblings) {
  constexpr std::array k_barren = {"__pycache__"sv, "conda-meta"sv, "terminfo"sv, "zoneinfo"sv, ".git"sv};
  constexpr std::array k_not_the_images = {"/proc"sv, "/sys"sv, "/dev"sv, "/usr/lib/debug"sv};
  const std::string_view name = base_name(path);
  const bool is_condas_cache = name == "pkgs" && lists(siblings, "conda-meta");
  return !is_in(k_barren, name) && (name != "include" || is_free_form(scan_root, path)) &&
         !is_in(k_not_the_images, path) && !is_condas_cache && !path.ends_with("/symdoctor/backups") &&
         !name.ends_with(".dist-info") && !inventory::is_for_linking_only(path + "/");
}

// To look into each of an environment's thousands of sources would take longer than all the rest.
bool may_be_code(const ScanRoot& scan_root, std::string_view folder, const Entry& entry) {
  return is_library_name(entry.name) ||
         (entry.type != FileType::special &&
          ((scan_root.is_named && !scan_root.python) || is_free_form(scan_root, folder) || !contains(entry.name, ".") ||
           folder.ends_with("bin")));
}

bool is_inner_environment(const files::FileSystem& files, const ScanRoot& scan_root, const std::string& folder,
                          const std::vector<Entry>& entries) {
  return folder != scan_root.root && lists(entries, "bin") && has_own_python(files, folder);
}

}  // namespace

bool has_own_python(const files::FileSystem& files, const std::string& folder) {
  if (folder == "/" || folder == "/usr" || folder == "/usr/local") {
    return false;
  }
  return !files.find(folder, "lib*/python*").empty() &&
         (python::is_environment(files, folder) ||
          (!files.find(folder, "bin/python*").empty() && !files.find(folder, "lib*/python*/os.py").empty()));
}

bool is_in_system_folder(std::string_view path) {
  return (is_under(path, "/usr") && !is_under(path, "/usr/local")) ||
         any_glob_matches({"/bin/*", "/sbin/*", "/lib/*", "/lib[36x]*/*", "/etc/*", "/var/lib/dpkg/*"}, path);
}

bool is_excluded(const System& system, const ScanOptions& options, const std::string& root, const std::string& path) {
  return is_matched(system, options.excludes, root, path);
}

bool is_matched(const System& system, const std::vector<std::string>& globs, const std::string& root,
                const std::string& path) {
  return std::any_of(globs.begin(), globs.end(), [&](const std::string& typed) {
    const std::string glob = typed.substr(0, typed.find_last_not_of('/') + 1);
    const std::string from_root = "/" + path.substr(is_under(path, root) ? root.size() : 0);
    const std::string from_here = join_path(system.launch.cwd, glob.substr(glob.starts_with("./") ? 2 : 0));
    return any_glob_matches({"*/" + glob, "*/" + glob + "/*"}, from_root) ||
           any_glob_matches({glob, from_here, from_here + "/*"}, path);
  });
}

void explore(const System& system, const ScanOptions& options, const std::string& folder, ScanRoot& scan_root) {
  constexpr std::size_t k_worth_threads = 64;
  for (std::vector<std::string> level = {folder}; !level.empty();) {
    std::vector<const loader::Listing*> listings(level.size());
    parallel_for(
        level.size(), [&](std::size_t i) { listings[i] = &system.disk().list(level[i]); },
        level.size() < k_worth_threads ? 1 : options.threads);
    std::vector<std::string> deeper;
    for (std::size_t i = 0; i < level.size(); ++i) {
      const loader::Listing& listing = *listings[i];
      if (!listing) {
        scan_root.findings.push_back(unreadable(level[i], files::describe(listing.error())));
        continue;
      }
      if (is_inner_environment(system.files(), scan_root, level[i], *listing)) {
        scan_root.environments.push_back(level[i]);
        continue;
      }
      for (const Entry& entry : *listing) {
        std::vector<std::string>* list = entry.type == FileType::directory                    ? &deeper
                                         : entry.name.ends_with(".whl") && scan_root.is_named ? &scan_root.wheels
                                         : may_be_code(scan_root, level[i], entry)            ? &scan_root.files
                                                                                              : nullptr;
        if (const std::string path = list != nullptr ? join_path(level[i], entry.name) : "";
            list != nullptr && (list != &deeper || is_worth_entering(scan_root, path, *listing)) &&
            !is_excluded(system, options, scan_root.root, path)) {
          list->push_back(path);
        }
      }
    }
    level = std::move(deeper);
  }
}

void add_modules(const System& system, const ScanOptions& options, const std::string& folder, ScanRoot& scan_root) {
  for (const python::Module& module : python::top_level_modules(*scan_root.python)) {
    const std::string home = module.folders.empty() ? module.file : module.folders.front();
    const std::string real = join_path(system.disk().real_path(std::string(dir_name(home))), base_name(home));
    // A plain library at the top of a site directory passes for a module, and nobody imports it.
    const elf::File* file = module.kind == python::Module::Kind::extension ? system.disk().elf_file(home) : nullptr;
    const bool is_library =
        file != nullptr && !elf::exports(*file, "PyInit_" + module.name) && base_name(home) == module.name + ".so";
    // With `/` or a home folder on the path, every folder in it passes for a namespace package.
    const bool is_a_mere_folder = module.file.empty() && is_under(scan_root.python->prefix, dir_name(real));
    if (!is_a_mere_folder && (folder.empty() || is_under(real, folder) || is_under(folder, real)) && !is_library &&
        !is_excluded(system, options, scan_root.root, real)) {
      scan_root.modules.push_back(module.name);
    }
  }
  // A package of native code that only its record still knows of.
  for (const std::string& site : folder.empty() ? scan_root.python->site_folders : std::vector<std::string>()) {
    for (const Package& package : system.records.installed(site)) {
      for (const std::string& path : system.records.files_of(package, ".so")) {
        const std::string top = path.substr(0, path.find('/', package.place.size() + 1));
        if (const std::string name(base_name(top));
            is_under(path, package.place) && python::is_module_name(name) && !contains(name, ".") &&
            !system.disk().is_folder(top) && !is_in(scan_root.modules, name) && !system.files().status(top) &&
            !is_excluded(system, options, scan_root.root, top) && system.records.owner(top + "/__init__.py")) {
          scan_root.modules.push_back(name);
        }
      }
    }
  }
}

Finding unchecked(std::string rule, const std::string& path, std::string title, std::string explanation) {
  return {.rule = std::move(rule),
          .severity = Severity::warning,
          .title = std::move(title),
          .explanation = std::move(explanation),
          .objects = {{path}},
          .culprit = {path}};
}

Finding unreadable(const std::string& path, std::string_view reason) {
  Finding finding = unchecked("scan/unreadable", path, fmt::format("`{}` cannot be read: {}", base_name(path), reason),
                              "The scan went on without it.");
  finding.cause = Cause::bad_file;
  return finding;
}

}  // namespace symdoctor::scan
