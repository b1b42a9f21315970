#include "symdoctor/inventory/components.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/inventory/libraries.h"
#include "symdoctor/loader/cache.h"
#include "symdoctor/loader/runtime.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::inventory {
namespace {

using python::Interpreter;
using rules::ComponentPlan;

struct FoundFile {
  std::string path;
  std::string_view reach;
};

void add_found(std::vector<FoundFile>& found_files, const std::vector<std::string>& paths, std::string_view reach) {
  for (const std::string& path : paths) {
    found_files.push_back({path, reach});
  }
}

std::vector<std::string> folders_in(const System& system, std::string_view variable) {
  std::vector<std::string> folders;
  for (const std::string_view entry : split(value_of(system.launch.environment, variable), ":")) {
    folders.push_back(join_path(system.launch.cwd, entry));
  }
  return folders;
}

std::vector<std::string> system_libraries(const System& system, const loader::Runtime& runtime) {
  std::vector<std::string> paths;
  const files::Contents bytes = system.files().read_or_empty(runtime.cache_path);
  const loader::Cache cache(bytes.bytes);
  for (std::size_t i = 0; i < cache.size(); ++i) {
    if (const std::optional<loader::CacheEntry> entry = cache.at(i)) {
      paths.emplace_back(entry->path);
    }
  }
  append(paths, libraries_in(system.disk(), runtime.default_folders));
  return paths;
}

class Finder {
 public:
  Finder(const System& system, const Interpreter* python) : m_system(system), m_python(python) {
    const loader::Disk& disk = system.disk();
    const std::vector<std::string> toolkits = toolkit_folders(system);
    add_found(m_libraries, libraries_in(disk, folders_in(system, "LD_LIBRARY_PATH")), "LD_LIBRARY_PATH");
    if (python != nullptr) {
      add_found(m_libraries, libraries_of(disk, *python), "environment");
      for (const std::string& place : python->search_path) {
        m_distributions.emplace_back(place, system.records.installed(place));
      }
    }
    if (const auto path =
            loader::usual_interpreter(disk, python != nullptr ? disk.elf_file(python->executable) : nullptr)) {
      const loader::Runtime runtime = loader::read_runtime(disk, *path);
      m_machine = runtime.header;
      add_found(m_libraries, system_libraries(system, runtime), "system");
    }
    add_found(m_libraries, libraries_in(disk, toolkits), "");

    add_found(m_program_folders, folders_in(system, "PATH"), "PATH");
    if (python != nullptr) {
      m_program_folders.push_back({join_path(python->prefix, "bin"), "environment"});
    }
    for (const std::string& folder : toolkits) {
      const std::optional<std::string> home = rules::cell_of(system.rules, "toolkit-homes", folder);
      m_program_folders.push_back({join_path(home ? *home : dir_name(folder), "bin"), ""});
    }
  }

  void add_copies_of(const ComponentPlan& plan) {
    if (plan.is_interpreter && m_python != nullptr) {
      add_file(plan, {m_python->executable, "environment"});
    }
    for (const auto& [place, packages] : m_distributions) {
      add_distributions(plan, place, packages);
    }
    for (const std::string& pattern : plan.libraries) {
      add_libraries(plan, pattern);
    }
    for (const std::string& name : plan.programs) {
      for (const std::string& variable : plan.homes) {
        if (const std::string_view home = value_of(m_system.launch.environment, variable); home.starts_with('/')) {
          add_file(plan, {join_path(home, "bin/" + name), variable});
        }
      }
      for (const FoundFile& folder : m_program_folders) {
        add_file(plan, {join_path(folder.path, name), folder.reach});
      }
    }
    for (const std::string& pattern : plan.files) {
      for (const std::string& path : m_system.files().find("/", pattern)) {
        add_file(plan, {path, ""});
      }
    }
  }

  [[nodiscard]] std::vector<Copy> take() { return std::move(m_copies); }

 private:
  void add(Copy copy) {
    const auto is_same = [&](const Copy& other) {
      return other.plan == copy.plan && other.file.path == copy.file.path;
    };
    // Two distributions may share a folder.
    if (copy.distribution || first_where(m_copies, is_same) == nullptr) {
      copy.is_first = m_copies.empty() || m_copies.back().plan != copy.plan;
      m_copies.push_back(std::move(copy));
    }
  }

  void add_file(const ComponentPlan& plan, const FoundFile& found) {
    if (m_system.files().is_file(found.path)) {
      const std::string real = m_system.disk().real_path(found.path);
      add({.plan = &plan,
           .path = found.path,
           .file = {real, m_system.records.owner(real)},
           .reach = std::string(found.reach)});
    }
  }

  void add_libraries(const ComponentPlan& plan, const std::string& pattern) {
    const std::string_view stem = std::string_view(pattern).substr(0, pattern.find_first_of("*?[{\\"));
    for (const FoundFile& library : m_libraries) {
      const std::string_view name = base_name(library.path);
      if (!name.starts_with(stem) || !glob_matches(pattern, name) ||
          (is_for_linking_only(library.path) && library.reach != "LD_LIBRARY_PATH")) {
        continue;
      }
      const elf::File* file = m_system.disk().elf_file(library.path);
      if (file == nullptr || !m_machine || elf::same_machine(file->header, *m_machine)) {
        add_file(plan, library);
      }
    }
  }

  [[nodiscard]] std::string module_folder(const ComponentPlan& plan, const std::string& place) const {
    const std::string folder = join_path(place, plan.module);
    return !plan.module.empty() && m_system.files().is_file(folder + "/__init__.py") ? folder : "";
  }

  [[nodiscard]] bool has_row(const Package& package) const {
    return first_where(m_copies, [&](const Copy& copy) {
             const std::optional<Package>& listed = copy.distribution ? copy.distribution : copy.file.package;
             return listed && listed->name == package.name && listed->version == package.version &&
                    (listed->place == package.place || listed->is_editable);
           }) != nullptr;
  }

  void add_distribution(const ComponentPlan& plan, const std::string& path,
                        const std::optional<Package>& distribution) {
    Copy copy{.plan = &plan,
              .path = path,
              .file = {m_system.disk().real_path(path), distribution},
              .distribution = distribution};
    if (distribution && distribution->manager == Manager::conda) {
      copy.file.package = m_system.records.owner(copy.file.path + "/__init__.py").value_or(*distribution);
    }
    add(std::move(copy));
  }

  void add_distributions(const ComponentPlan& plan, const std::string& place, const std::vector<Package>& packages) {
    const std::string folder = module_folder(plan, place);
    for (const Package& package : packages) {
      if (any_glob_matches(plan.distributions, normal_package_name(package.name)) && !has_row(package)) {
        const auto hooked = m_python->editable.find(plan.module);
        const std::string elsewhere = hooked != m_python->editable.end() ? hooked->second
                                      : package.is_editable              ? module_folder(plan, package.source)
                                                                         : "";
        add_distribution(plan, !folder.empty() ? folder : !elsewhere.empty() ? elsewhere : place, package);
      }
    }
    // A checkout on PYTHONPATH has no record, and is imported all the same.
    if (!folder.empty()) {
      add_distribution(plan, folder, std::nullopt);
    }
  }

  const System& m_system;
  const Interpreter* m_python;
  std::optional<elf::Header> m_machine;
  std::vector<FoundFile> m_libraries;
  std::vector<FoundFile> m_program_folders;
  std::vector<std::pair<std::string, std::vector<Package>>> m_distributions;
  std::vector<Copy> m_copies;
};

}  // namespace

std::vector<Copy> find_copies(const System& system, const Interpreter* python,
                              const std::vector<ComponentPlan>& plans) {
  Finder finder(system, python);
  for (const ComponentPlan& plan : plans) {
    finder.add_copies_of(plan);
  }
  return finder.take();
}

}  // namespace symdoctor::inventory
