// pip and uv really install into the skeleton, which is a venv. What appears there is the layer.

#include <filesystem>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "trial.h"

namespace symdoctor::install {
namespace {

namespace fs = std::filesystem;

// In each copied record, so that a reinstall of the same version shows.
constexpr std::string_view k_marker = "from-the-environment";

// pip deletes what it has downloaded, and many indexes forbid it to cache. So each wheel that it opens is kept for the
// real install. --only-binary does not stop it from building a requirement that is given by its address.
constexpr const char* k_pip_script = R"(import os, runpy, sys
tool, kept = sys.argv.pop(1), sys.argv.pop(1)
def watch(event, args):
    if event == "open" and str(args[0]).endswith(".whl") and os.path.isfile(str(args[0])):
        twin = os.path.join(kept, os.path.basename(args[0]))
        if not os.path.lexists(twin):
            (os.link if str(args[0]).startswith(os.environ["TMPDIR"]) else os.symlink)(os.path.abspath(args[0]), twin)
    elif event == "subprocess.Popen" and any(s in str(args[1]) for s in ("in_process.py", "setup.py", "pip-runner")):
        raise SystemExit("symdoctor: a source package would be built")
sys.addaudithook(watch)
sys.path.insert(0, tool)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
)";

struct Skeleton {
  std::string prefix;
  std::string site;
  std::string real_site;             // Where the installer writes in the environment.
  std::vector<std::string> records;  // The environment's own, by their real paths.
};

void copy_record(const files::FileSystem& files, const std::string& from, const std::string& to) {
  const std::string name(base_name(from));
  std::string list = fmt::format("{0}/RECORD,,\n{0}/{1},,\n", name, k_marker);
  put_file(join_path(to, k_marker), "");
  for (const char* part :
       {"METADATA", "PKG-INFO", "INSTALLER", "WHEEL", "direct_url.json", "requires.txt", "top_level.txt"}) {
    if (const auto contents =
            files.read(files.is_file(from) && part == std::string_view("PKG-INFO") ? from : join_path(from, part))) {
      put_file(join_path(to, part), contents->bytes);
      list += fmt::format("{}/{},,\n", name, part);
    }
  }
  // Without one the installer refuses, as it would in the environment.
  if (files.is_file(from + "/RECORD")) {
    put_file(to + "/RECORD", list);
  }
}

Skeleton make_skeleton(const Trial& trial) {
  const files::FileSystem& files = trial.system.files();
  const python::Interpreter& python = *trial.python;
  Skeleton skeleton{.prefix = trial.folder + "/env"};
  skeleton.site = fmt::format("{}/lib/{}/site-packages", skeleton.prefix, base_name(python.stdlib));
  fs::create_directories(skeleton.site);
  fs::create_directory(skeleton.prefix + "/bin");
  fs::create_directory_symlink("lib", skeleton.prefix + "/lib64");
  const std::string program = files.real_path_or_same(python.executable);
  fs::create_symlink(program, skeleton.prefix + "/bin/python");
  const auto venv = files.read(trial.prefix + "/pyvenv.cfg");
  put_file(skeleton.prefix + "/pyvenv.cfg",
           venv ? std::string(venv->bytes)
                : fmt::format("home = {}\ninclude-system-site-packages = false\n", dir_name(program)));
  put_file(skeleton.prefix + "/pip.conf", files.read_or_empty(trial.prefix + "/pip.conf").bytes);
  for (const std::string& folder : python.site_folders) {
    const std::string site = files.real_path_or_same(folder);
    if (folder == python.user_site || !is_under(folder, python.prefix)) {
      continue;
    }
    skeleton.real_site = skeleton.real_site.empty() ? site : skeleton.real_site;
    for (const std::string& record : files.find(site, "[!~]*.*-info")) {
      if (const std::string copy = join_path(skeleton.site, base_name(record)); !fs::exists(copy)) {
        copy_record(files, record, copy);
        skeleton.records.push_back(record);
      }
    }
  }
  return skeleton;
}

// "numpy" and "2.1.0" of numpy-2.1.0.dist-info
std::pair<std::string, std::string> name_and_version_of(std::string_view record) {
  std::vector<std::string_view> parts = split(base_name(record.substr(0, record.rfind('.'))), "-");
  parts.resize(2);
  return {normal_package_name(parts[0]), std::string(parts[1])};
}

void add_removed(Trial& trial, const Skeleton& skeleton) {
  const System& system = trial.system;
  for (const std::string& record : skeleton.records) {
    if (fs::exists(fmt::format("{}/{}/{}", skeleton.site, base_name(record), k_marker))) {
      continue;
    }
    const auto [name, version] = name_and_version_of(record);
    for (const Package& package : system.records.installed(std::string(dir_name(record)))) {
      if (normal_package_name(package.name) == name && std::is_eq(compare_versions(version, package.version))) {
        append(trial.staging.hidden, system.records.files_of(package));
      }
    }
    trial.staging.hidden.push_back(record);
    add_move(trial.staging, {name, version, ""});
  }
}

void add_installed(Trial& trial, const Skeleton& skeleton) {
  const std::vector<std::string> ours = {"lib64", "bin/python", "pyvenv.cfg", "pip.conf", ".lock"};
  for (auto entry = fs::recursive_directory_iterator(skeleton.prefix); entry != fs::end(entry); ++entry) {
    const std::string source = entry->path();
    const std::string inside = source.substr(skeleton.prefix.size() + 1);
    if (dir_name(source) == skeleton.site && fs::exists(join_path(source, k_marker))) {
      entry.disable_recursion_pending();
    } else if (dir_name(source) == skeleton.site && source.ends_with(".dist-info")) {
      const auto [name, version] = name_and_version_of(source);
      add_move(trial.staging, {name, "", version});
    } else if (!is_in(ours, inside) && (entry->is_symlink() || !entry->is_directory())) {
      trial.staging.added[is_under(source, skeleton.site) ? skeleton.real_site + source.substr(skeleton.site.size())
                                                          : join_path(trial.prefix, inside)] = source;
      trial.staging.bytes += entry->is_symlink() ? 0 : entry->file_size();
    }
  }
  for (const auto& [path, source] : trial.staging.added) {
    const files::Contents script = dir_name(source) == skeleton.prefix + "/bin"
                                       ? files::real_file_system()->read_or_empty(source)
                                       : files::Contents();
    if (script.bytes.starts_with("#!")) {
      put_file(source, replace_all(script.bytes, skeleton.prefix, trial.prefix));
      fs::permissions(source, fs::perms::owner_all);
    }
  }
}

// The one that the environment has, which need not be the one that made it.
Manager usable_manager(const Trial& trial, Manager wanted, std::string& pip) {
  for (const std::string& site : trial.python->site_folders) {
    pip = pip.empty() && trial.system.files().is_file(site + "/pip/__main__.py") ? site + "/pip" : pip;
  }
  const bool has_uv = python::find_program(trial.system.launch, "uv").has_value();
  if (!has_uv && pip.empty()) {
    throw Refusal{fmt::format("{} has no pip, and uv is not on PATH", trial.prefix), true};
  }
  return pip.empty() || (has_uv && wanted == Manager::uv) ? Manager::uv : Manager::pip;
}

// With what both the trial and the real install are told.
PackageChange prepared(const Trial& trial, PackageChange step, Manager manager) {
  step.installer = {.manager = manager, .python = trial.python->executable};
  std::vector<std::string>& options = step.request.options;
  std::erase(options, "-y");
  if (step.request.action == PackageRequest::Action::remove) {
    options.resize(options.size() + (manager == Manager::pip ? 1 : 0), "-y");
    return step;
  }
  append(options, {"--only-binary", ":all:"});
  if (!trial.constraints.empty()) {
    put_file(trial.folder + "/constraints.txt", join(trial.constraints, "\n"));
    append(options, {"--constraint", trial.folder + "/constraints.txt"});
  }
  if (manager == Manager::pip) {
    append(options, {"--no-user", "--disable-pip-version-check"});
  } else if (std::erase(options, "--no-cache-dir") > 0 || trial.system.launch.environment.contains("UV_NO_CACHE")) {
    append(options, {"--cache-dir", trial.folder + "/cache"});
  }
  return step;
}

std::vector<std::string> pip_in(const Trial& trial, const Skeleton& skeleton) {
  return {skeleton.prefix + "/bin/python", "-I", "-B", "-c", k_pip_script, trial.folder + "/tool",
          trial.folder + "/wheels"};
}

// A `target`, `prefix` or `root` in the user's configuration would have the trial write outside the scratch folder.
void check_destination(const Trial& trial, const Skeleton& skeleton, Manager manager) {
  const std::string probe = skeleton.site + "/symdoctor_probe-1.dist-info";
  put_file(probe + "/METADATA", "Metadata-Version: 2.1\nName: symdoctor-probe\nVersion: 1\n");
  std::vector<std::string> words = manager == Manager::pip ? pip_in(trial, skeleton)
                                                           : std::vector<std::string>{"uv", "pip", "freeze", "--python",
                                                                                      skeleton.prefix + "/bin/python"};
  append(words, manager == Manager::pip ? std::vector<std::string>{"config", "list"} : std::vector<std::string>());
  const std::string said = ask(trial, name_of(manager), words);
  fs::remove_all(probe);
  if (manager == Manager::pip ? any_glob_matches({"*.target=*", "*.prefix=*", "*.root=*", "*.python=*"}, said)
                              : !contains(said, "symdoctor-probe")) {
    throw Refusal{
        fmt::format(
            "the configuration of {} names a target, a prefix or a root, so it would not install into the environment",
            name_of(manager)),
        true};
  }
}

}  // namespace

void try_wheels(Trial& trial, const std::vector<PackageChange>& steps) {
  if (!trial.python) {
    throw Refusal{trial.prefix + " has no Python", true};
  }
  std::string pip;
  const Manager manager = usable_manager(trial, steps.back().installer.manager, pip);
  const Skeleton skeleton = make_skeleton(trial);
  const std::string kept = trial.folder + "/wheels";
  for (const char* name : {"/wheels", "/tool", "/tmp"}) {
    fs::create_directory(trial.folder + name);
  }
  if (!pip.empty()) {
    fs::create_directory_symlink(pip, trial.folder + "/tool/pip");
  }
  trial.staging.variables["TMPDIR"] = trial.folder + "/tmp";
  trial.staging.variables["UV_NO_CACHE"] = std::nullopt;
  check_destination(trial, skeleton, manager);
  for (const PackageChange& given : steps) {
    PackageChange real = prepared(trial, given, manager);
    PackageChange step = real;
    step.installer.python = skeleton.prefix + "/bin/python";
    const bool installs = step.request.action != PackageRequest::Action::remove;
    if (installs && manager == Manager::pip) {
      step.request.options.emplace_back("--no-compile");
      append(real.request.options, {"--no-index", "--find-links", kept});
    } else if (installs) {
      real.request.options.emplace_back("--offline");
    }
    std::vector<std::string> words = packages::words_of(step);
    if (manager == Manager::pip) {
      const std::vector<std::string> start = pip_in(trial, skeleton);
      words.erase(words.begin(), words.begin() + 3);  // python -m pip
      words.insert(words.begin(), start.begin(), start.end());
    }
    ask(trial, name_of(manager), words);
    trial.staging.commands.push_back(packages::words_of(real));
  }
  add_removed(trial, skeleton);
  add_installed(trial, skeleton);
}

}  // namespace symdoctor::install
