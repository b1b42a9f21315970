// A library that is opened alone misses what its real user would have brought: a search path, the interpreter's
// symbols, the libraries of an earlier import. So the modules and the programs go first, and account for most files.
// What they leave is opened afterwards, many files to a launch.

#include "sweep.h"

#include <algorithm>
#include <map>
#include <set>

#include "scan_files.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/python/modules.h"
#include "symdoctor/rules/loading.h"
#include "wrappers.h"

namespace symdoctor::scan {
namespace {

using diagnosis::Reach;
using loader::Open;
using target::LaunchPlan;

constexpr std::size_t k_files_a_launch = 64;

// Whether a program has what a library looks to its host for: a symbol, or a library that it has no path to.
bool is_host_of(const ScanFile& program, const ScanFile& library, const std::vector<elf::Symbol>& imports,
                const ScanFiles& scan_files) {
  if (program.file == nullptr) {
    return false;
  }
  const auto is_lent = [&](const elf::Symbol& symbol) {
    return !symbol.is_weak() && elf::version_of(*library.file, symbol).name.empty() &&
           elf::exports(*program.file, symbol.name);
  };
  const auto is_shared = [&](const elf::Need& need) {
    return first_where(program.file->links.needs, [&](const elf::Need& own) { return own.name == need.name; }) &&
           first_where(scan_files.libraries,
                       [&](const ScanFile& entry) { return entry.file && entry.file->soname == need.name; });
  };
  const elf::Links& links = library.file->links;
  return std::any_of(imports.begin(), imports.end(), is_lent) ||
         (!links.rpath && !links.runpath && std::any_of(links.needs.begin(), links.needs.end(), is_shared));
}

// Those that none of the others needs; in a circle, all.
std::vector<ScanFile> roots_among(std::vector<ScanFile> libraries) {
  std::set<std::string_view> needed;
  for (const ScanFile& entry : libraries) {
    for (const elf::Need& need : entry.file != nullptr ? entry.file->links.needs : std::vector<elf::Need>()) {
      needed.insert(need.name);
    }
  }
  const auto is_needed = [&needed](const ScanFile& entry) {
    return needed.contains(base_name(entry.path)) || (entry.file != nullptr && needed.contains(entry.file->soname));
  };
  if (!std::all_of(libraries.begin(), libraries.end(), is_needed)) {
    std::erase_if(libraries, is_needed);
  }
  return libraries;
}

Severity severity_in_scan(const System& system, const Finding& finding) {
  // A scan runs without the programs that plug-ins are for.
  if (finding.rule == "general/host-needed") {
    return Severity::note;
  }
  // An extension that cannot reach a library of its own wheel has no absent back end to blame.
  const bool is_of_its_wheel =
      system.staged && finding.cause == Cause::not_on_the_path && system.staged->paths.contains(finding.culprit.path) &&
      !finding.objects.empty() &&
      (!python::tag_of(finding.objects.front().path).empty() || finding.objects.front().path.ends_with(".abi3.so"));
  return is_of_its_wheel ? std::min(finding.severity, Severity::warning) : finding.severity;
}

class Sweeper {
 public:
  Sweeper(const System& system, const target::Target& asked, const ScanOptions& options, std::vector<std::string> trees)
      : m_system(system),
        m_asked(asked),
        m_options(options),
        m_diagnoser(system, {.is_survey = true,
                             .threads = options.threads,
                             .on_examined = [&options] { options.on_progress(1, 0); },
                             .policy =
                                 [&system](const Finding& finding) {
                                   const std::optional<Severity> severity = severity_in_scan(system, finding);
                                   return severity ? std::optional(diagnosis::Grade{*severity}) : std::nullopt;
                                 },
                             .trees = std::move(trees),
                             .was_seen = options.was_seen}) {}

  void sweep(const ScanRoot& scan_root) {
    m_scan_root = &scan_root;
    m_scan_files = sort_files(m_system, m_options, scan_root);
    purposes().drop_foreign_files(m_scan_files);
    m_imports.clear();
    examine_modules();
    examine_programs();
    examine_libraries();
    examine_late_openers();
    for (const ScanFile& entry : m_scan_files.libraries) {
      if (entry.file != nullptr && m_diagnoser.reach_of(entry.file) >= Reach::loaded) {
        m_sound_files.push_back(entry.path);
      }
    }
    append(m_findings, scan_root.findings);
    append(m_findings, m_scan_files.findings);
    m_file_count += m_scan_files.elf_count;
  }

  Scan finish() && {
    Scan scan{.report = std::move(m_diagnoser).conclude(), .file_count = m_file_count};
    std::vector<TargetReport> targets;
    std::set<std::string> listed;
    for (std::size_t i = 0; i < m_is_listed.size(); ++i) {
      TargetReport& target = scan.report.targets[i];
      if ((m_is_listed[i] || target.verdict > Verdict::unknown) && listed.insert(target.path).second) {
        targets.push_back(std::move(target));
      }
    }
    for (const Finding& finding : scan.report.findings) {
      for (const OwnedFile& object : finding.severity == Severity::error ? finding.objects : std::vector<OwnedFile>()) {
        listed.insert(object.path);
      }
    }
    for (const std::string& path : m_sound_files) {
      if (listed.insert(path).second) {
        targets.push_back({.path = path});
      }
    }
    scan.report.targets = std::move(targets);
    append(scan.report.findings, m_findings);
    return scan;
  }

 private:
  enum class Role {
    entry,    // Something that people use.
    carrier,  // A launch that is made up to open some files. A mismatch that it proves is an error.
    stray,    // What may never be used.
  };

  [[nodiscard]] Purposes purposes() const { return {m_system, m_options, *m_scan_root}; }

  // The options, with what the script of the file's tree sets.
  [[nodiscard]] target::Target asked_of(const std::string& path) const {
    target::Target asked = m_asked;
    if (const Wrappers::Tree* tree = m_wrappers.tree_around(path); tree != nullptr && tree->library_path) {
      asked.inherited["LD_LIBRARY_PATH"] = tree->library_path;
    }
    return asked;
  }

  // Whether it may load only with a path that cannot be told. The scan then says so, once.
  bool is_past_telling(const std::string& path) {
    const Wrappers::Tree* tree = m_wrappers.tree_around(path);
    const bool is_past = tree != nullptr && !tree->library_path && !purposes().is_required(path);
    if (is_past &&
        first_where(m_findings, [&](const Finding& one) { return one.culprit.path == tree->script; }) == nullptr) {
      m_findings.push_back(unchecked(
          "scan/unchecked", tree->script,
          fmt::format("`{}` sets LD_LIBRARY_PATH and cannot be followed, so what fails in its folder is only a note",
                      base_name(tree->script)),
          "Pass the value with --env and name the files with --require, or start it with `symdoctor run`."));
    }
    return is_past;
  }

  void examine(std::vector<LaunchPlan> targets, Role role) {
    m_is_listed.resize(m_is_listed.size() + targets.size(), role == Role::entry);
    m_options.on_progress(0, targets.size());
    m_diagnoser.examine(std::move(targets), role == Role::stray);
  }

  std::vector<LaunchPlan> make_targets(const std::vector<std::string>& names,
                                       const std::function<Result<LaunchPlan>(const std::string&)>& make) {
    std::vector<Result<LaunchPlan>> made(names.size());
    m_options.on_progress(0, names.size());
    const auto make_one = [&](std::size_t i) {
      made[i] = make(names[i]);
      m_options.on_progress(1, 0);
    };
    parallel_for(names.size(), make_one, m_options.threads);
    std::vector<LaunchPlan> targets;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (made[i]) {
        targets.push_back(std::move(*made[i]));
      } else {
        m_findings.push_back(
            unchecked("scan/unchecked", names[i],
                      fmt::format("`{}` was not checked: {}", base_name(names[i]), made[i].error().message), ""));
      }
    }
    return targets;
  }

  // That of the top-level module which holds the file, so that a hidden copy is not taken for the imported one.
  [[nodiscard]] std::string place_of(const std::string& path) const {
    const std::string root = purposes().module_root(path);
    return root.empty() ? "" : path.substr(0, path.find_first_of("/.", root.size() + 1));
  }

  // Whether it lies in a wheel of libraries alone, beside one that an import has loaded.
  [[nodiscard]] bool is_left_by_its_users(const std::string& path) const {
    const auto is_used = [&](const ScanFile& other) {
      return other.file != nullptr && dir_name(other.path) == dir_name(path) &&
             m_diagnoser.reach_of(other.file) == Reach::resident;
    };
    return m_system.files().read_or_empty(place_of(path) + "/__init__.py").bytes.empty() &&
           first_where(m_scan_files.libraries, is_used) != nullptr;
  }

  void examine_modules() {
    std::vector<std::string> modules = m_scan_root->modules;
    // A virtual environment has no standard library of its own, but variables can break the one that it uses.
    if (const Python& python = m_scan_root->python; python && !m_scan_root->is_named &&
                                                    !value_of(m_system.launch.environment, "LD_LIBRARY_PATH").empty() &&
                                                    python->prefix != python->base_prefix) {
      for (const char* name : {"bz2", "ctypes", "hashlib", "lzma", "sqlite3", "ssl", "zlib"}) {
        modules.resize(
            modules.size() +
                (python::find_module(*python, name) && !python::is_left_out(*python, std::string("_") + name) ? 1 : 0),
            name);
      }
    }
    std::vector<LaunchPlan> targets = make_targets(modules, [this](const std::string& module) {
      return target::module_target(m_system, m_asked, m_scan_root->python, module);
    });
    for (LaunchPlan& target : targets) {
      // A wheel of libraries alone opens none of them itself. Its users do.
      const bool has_code = !m_system.files().read_or_empty(target.path).bytes.empty();
      std::erase_if(target.launch.opens, [&](const Open& open) {
        return open.is_aside &&
               ((!has_code && open.module.empty()) || is_excluded(m_system, m_options, m_scan_root->root, open.name));
      });
      std::vector<Open>& opens = m_imports[place_of(m_system.disk().real_path(target.path))];
      std::copy_if(target.launch.opens.begin(), target.launch.opens.end(), std::back_inserter(opens),
                   [](const Open& open) { return !open.is_aside; });
    }
    // A package with no native code of its own may still have lost it, or need another's.
    const auto plain = std::stable_partition(targets.begin(), targets.end(), [](const LaunchPlan& target) {
      return !target.launch.opens.empty() || !target.failed_imports.empty();
    });
    std::vector<LaunchPlan> others(std::make_move_iterator(plain), std::make_move_iterator(targets.end()));
    targets.erase(plain, targets.end());
    examine(std::move(targets), Role::entry);
    examine(std::move(others), Role::carrier);
  }

  void examine_programs() {
    // --host, --import and their kin say how libraries are opened.
    const auto plain = [](target::Target asked) {
      asked.host.reset();
      asked.before.clear();
      return asked;
    };
    m_wrappers = follow_scripts(m_system, plain(m_asked), *m_scan_root, purposes(), m_scan_files.scripts);
    std::set<const elf::File*> wrapped;
    for (const LaunchPlan& plan : m_wrappers.plans) {
      wrapped.insert(m_system.disk().elf_file(plan.launch.executable));
    }
    examine(std::move(m_wrappers.plans), Role::entry);
    std::vector<std::string> used;
    std::vector<std::string> others;
    for (const ScanFile& entry : m_scan_files.programs) {
      if (entry.file == nullptr || !wrapped.contains(entry.file) || !purposes().is_own(entry.path)) {
        (purposes().must_start(entry.path) && !is_past_telling(entry.path) ? used : others).push_back(entry.path);
      }
    }
    const auto make = [&](const std::string& path) {
      return target::file_target(m_system, plain(asked_of(path)), m_scan_root->python, path);
    };
    examine(make_targets(used, make), Role::entry);
    examine(make_targets(others, make), Role::stray);
  }

  // A plug-in of the user's own is opened by its host, where that can be told. A mismatch is then an error.
  void examine_plug_ins(const std::vector<std::string>& paths) {
    std::vector<LaunchPlan> targets =
        make_targets(paths, [this](const std::string& path) { return library_target(path); });
    for (LaunchPlan& target : targets) {
      for (Open& open : target.launch.opens) {
        open.on_failure = open.name == target.path ? OnFailure::optional : open.on_failure;
      }
    }
    examine(std::move(targets), Role::carrier);
  }

  void examine_libraries() {
    std::vector<ScanFile> left = m_scan_files.libraries;
    std::vector<std::string> required;
    for (const ScanFile& entry : m_options.required.empty() ? std::vector<ScanFile>() : left) {
      required.resize(
          required.size() +
              (purposes().is_required(entry.path) && m_diagnoser.reach_of(entry.file) < Reach::loaded ? 1 : 0),
          entry.path);
    }
    std::erase_if(left, [&](const ScanFile& entry) { return is_in(required, entry.path); });
    examine(make_targets(required, [this](const std::string& path) { return library_target(path); }), Role::entry);
    while (true) {
      std::erase_if(left, [this](const ScanFile& entry) {
        return entry.file && m_diagnoser.reach_of(entry.file) != Reach::unseen;
      });
      if (left.empty()) {
        return;
      }
      std::vector<std::string> meant;
      std::map<std::string, std::vector<std::string>> by_module;
      std::vector<std::string> plug_ins;
      std::vector<std::string> strays;
      std::set<std::string> taken;
      for (const ScanFile& entry : roots_among(left)) {
        taken.insert(entry.path);
        const std::string module = is_left_by_its_users(entry.path) ? "" : place_of(entry.path);
        const bool is_meant = purposes().must_load(entry.path);
        if ((!is_meant && !purposes().is_own(entry.path)) || is_past_telling(entry.path)) {
          (module.empty() ? strays : by_module[module]).push_back(entry.path);
        } else {
          (is_meant ? meant : plug_ins).push_back(entry.path);
        }
      }
      std::erase_if(left, [&taken](const ScanFile& entry) { return taken.contains(entry.path); });
      examine(make_targets(meant, [this](const std::string& path) { return library_target(path); }), Role::entry);
      examine_plug_ins(plug_ins);
      std::vector<LaunchPlan> carriers;
      for (const auto& [module, paths] : by_module) {
        append(carriers, carriers_of(paths, module, true));
      }
      examine(std::move(carriers), Role::carrier);
      carriers = carriers_of(strays, "", false);
      for (LaunchPlan& carrier : carriers) {
        for (Open& open : carrier.launch.opens) {
          open.is_cursory = true;
        }
      }
      examine(std::move(carriers), Role::stray);
    }
  }

  // What a library opens as it is used shows only in a process where it stays open.
  void examine_late_openers() {
    std::vector<LaunchPlan> targets;
    for (const ScanFile& entry : m_scan_files.libraries) {
      const auto is_about_it = [&entry](const rules::OpensRule& rule) {
        return rule.on_failure != OnFailure::probe && glob_matches(rule.library, entry.file->soname);
      };
      if (entry.file != nullptr && m_diagnoser.reach_of(entry.file) == Reach::loaded &&
          first_where(m_system.rules.loading().opens, is_about_it) != nullptr) {
        targets.push_back(carriers_of({entry.path}, "", false).front());
        targets.back().launch.opens.back().on_failure = OnFailure::probe;
      }
    }
    examine(std::move(targets), Role::carrier);
  }

  [[nodiscard]] Result<LaunchPlan> library_target(const std::string& path) const {
    const ScanFile library{path, m_system.disk().elf_file(path)};
    if (!m_asked.host && library.file != nullptr && python::tag_of(path).empty() && !m_scan_files.programs.empty()) {
      const std::vector<elf::Symbol> imports = elf::imported_symbols(*library.file);
      if (const ScanFile* host = first_where(m_scan_files.programs, [&](const ScanFile& program) {
            return (m_scan_root->is_named || !is_in_system_folder(program.path)) &&
                   is_host_of(program, library, imports, m_scan_files);
          })) {
        target::Target hosted = asked_of(path);
        hosted.host = host->path;
        return target::file_target(m_system, hosted, m_scan_root->python, path);
      }
    }
    return target::file_target(m_system, asked_of(path), m_scan_root->python, path);
  }

  // Launches that import the module, if there is one, and then open each file in turn. To close each again keeps it
  // from helping the next, at the price of binding what they share anew.
  [[nodiscard]] std::vector<LaunchPlan> carriers_of(const std::vector<std::string>& paths, const std::string& module,
                                                    bool closes_each) const {
    std::vector<LaunchPlan> targets;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (i % k_files_a_launch == 0) {
        LaunchPlan& target = targets.emplace_back(
            LaunchPlan{.path = paths[i], .python = m_scan_root->python, .launch = m_system.launch});
        target.launch.executable = target.python ? target.python->executable : "";
        if (const auto import = m_imports.find(module); import != m_imports.end() && !module.empty()) {
          target.launch.opens = import->second;
        }
        for (Open& open : target.launch.opens) {
          open.on_failure = OnFailure::probe;  // The module's own launch has judged it.
        }
      }
      targets.back().launch.opens.push_back(
          {.name = paths[i], .on_failure = OnFailure::optional, .is_aside = closes_each});
    }
    return targets;
  }

  const System& m_system;
  const target::Target& m_asked;
  const ScanOptions& m_options;
  diagnosis::Diagnoser m_diagnoser;
  std::vector<bool> m_is_listed;  // For each of the inquiry's targets.
  std::vector<std::string> m_sound_files;
  std::vector<Finding> m_findings;
  std::size_t m_file_count = 0;

  const ScanRoot* m_scan_root = nullptr;  // The one being swept.
  ScanFiles m_scan_files;
  Wrappers m_wrappers;
  std::map<std::string, std::vector<Open>> m_imports;  // By place_of().
};

}  // namespace

Scan sweep(const System& system, const target::Target& asked, const ScanOptions& options,
           const std::vector<ScanRoot>& scan_roots) {
  std::vector<std::string> trees;
  for (const ScanRoot& scan_root : scan_roots) {
    trees.resize(trees.size() + (scan_root.is_named && !scan_root.python ? 1 : 0), scan_root.root);
  }
  Sweeper sweeper(system, asked, options, std::move(trees));
  for (const ScanRoot& scan_root : scan_roots) {
    sweeper.sweep(scan_root);
  }
  return std::move(sweeper).finish();
}

}  // namespace symdoctor::scan
