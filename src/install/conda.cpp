// conda and mamba would run link scripts, so they only solve and download. The layer is read from their cache.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "trial.h"

namespace symdoctor::install {
namespace {

using Json = nlohmann::json;

Json parsed(Bytes text) {
  return Json::parse(is_nested_too_deeply(text) ? "" : text.substr(std::min(text.find('{'), text.size())));
}

Json read_json(const std::string& path) {
  return parsed(files::real_file_system()->read_or_empty(path).bytes);
}

// "zlib-1.3-h4ab18f5_1"
std::string stem_of(const Json& package) {
  return fmt::format("{}-{}-{}", package.at("name").get<std::string>(), package.at("version").get<std::string>(),
                     package.value("build_string", package.value("build", "")));
}

void make_conda_skeleton(const Trial& trial, const std::string& skeleton) {
  const files::FileSystem& files = trial.system.files();
  for (const char* pattern : {"conda-meta/*", ".condarc", "condarc", ".mambarc"}) {
    for (const std::string& path : files.find(trial.prefix, pattern)) {
      put_file(skeleton + path.substr(trial.prefix.size()), files.read_or_empty(path).bytes);
    }
  }
  // mamba asks the environment's Python what pip has installed.
  if (trial.python) {
    std::filesystem::create_directory(skeleton + "/bin");
    std::filesystem::create_symlink(trial.python->executable, skeleton + "/bin/python");
  }
}

// mamba 2.9 keeps each channel's packages below its address.
std::string unpacked_folder(const Json& info, const Json& package) {
  const auto disk = files::real_file_system();
  const std::string stem = stem_of(package);
  const std::string url = package.value("url", "");
  std::string found;
  for (const std::string& cache : info.value("pkgs_dirs", info.value("package cache", std::vector<std::string>()))) {
    std::vector<std::string> folders = {join_path(cache, stem),
                                        fmt::format("{}/{}/{}", cache, replace_all(dir_name(url), "://", "/"), stem)};
    for (std::string pattern = "*/*/*";
         !disk->is_folder(folders[0]) && !disk->is_folder(folders[1]) && folders.size() == 2 && pattern.size() < 24;
         pattern += "/*") {
      for (const char* scheme : {"http*/", "file/"}) {
        append(folders, disk->find(cache, fmt::format("{}{}/{}", scheme, pattern, stem)));
      }
    }
    for (const std::string& folder : folders) {
      const std::string record = folder + "/info/repodata_record.json";
      if (disk->is_file(record) && (found.empty() || read_json(record).value("url", "") == url)) {
        found = folder;
      }
    }
  }
  if (found.empty()) {
    throw Refusal{fmt::format("{} was not unpacked in conda's cache", stem)};
  }
  return found;
}

bool is_link_script(std::string_view path) {
  return base_name(path).starts_with('.') && path.ends_with("link.sh");
}

// False when a file in the cache is not as it was unpacked, which an edit in any environment can cause.
bool lay_out(Trial& trial, const std::string& folder) {
  const auto disk = files::real_file_system();
  Json record = read_json(folder + "/info/repodata_record.json");
  const Json link = disk->is_file(folder + "/info/link.json")
                        ? read_json(folder + "/info/link.json").value("noarch", Json::object())
                        : Json::object();
  const bool is_pure_python = trial.python && link.value("type", "") == "python";
  record["files"] = Json::array();
  bool is_sound = true;
  const auto add = [&](const std::string& name, const std::string& source) {
    if (name.starts_with('/') || is_in(split(name, "/"), "..")) {
      throw std::system_error(EINVAL, std::generic_category());
    }
    record["files"].push_back(name);
    trial.staging.added[join_path(trial.prefix, name)] = source;
  };
  const Json paths = read_json(folder + "/info/paths.json");
  for (const Json& entry : paths.at("paths")) {
    std::string name = entry.at("_path");
    const std::string source = join_path(folder, name);
    if (is_pure_python && name.starts_with("site-packages/")) {
      name = fmt::format("lib/{}/{}", base_name(trial.python->stdlib), name);
    } else if (is_pure_python && name.starts_with("python-scripts/")) {
      name.replace(0, name.find('/'), "bin");
    }
    const std::string type = entry.value("path_type", "hardlink");
    const std::uint64_t size = disk->status(source).value_or(files::Status{.size = UINT64_MAX}).size;
    is_sound = is_sound && (type != "hardlink" || entry.value("size_in_bytes", size) == size);
    trial.staging.bytes += type == "hardlink" && size != UINT64_MAX ? size : 0;
    trial.staging.has_scripts = trial.staging.has_scripts || is_link_script(name);
    if (entry.value("file_mode", "") == "text" && entry.contains("prefix_placeholder") && type == "hardlink") {
      const std::string copy = join_path(trial.folder + "/relocated", name);
      put_file(copy,
               replace_all(disk->read_or_empty(source).bytes, entry.value("prefix_placeholder", "?"), trial.prefix));
      std::filesystem::permissions(copy, std::filesystem::status(source).permissions());
      add(name, copy);
    } else if (type != "directory") {
      add(name, source);
    }
  }
  put_file(trial.folder + "/empty", "");
  for (const std::string& entry_point : link.value("entry_points", std::vector<std::string>())) {
    add(fmt::format("bin/{}", trim(entry_point.substr(0, entry_point.find('=')))), trial.folder + "/empty");
  }
  const std::string name = fmt::format("conda-meta/{}.json", base_name(folder));
  put_file(join_path(trial.folder, name), record.dump());
  trial.staging.added[join_path(trial.prefix, name)] = join_path(trial.folder, name);
  return is_sound;
}

void add_unlinked(Trial& trial, const Json& package) {
  const std::string name = package.at("name");
  if (const std::optional<Package> old = trial.system.records.find(name, {trial.prefix})) {
    const std::vector<std::string> paths = trial.system.records.files_of(*old);
    append(trial.staging.hidden, paths);
    trial.staging.hidden.push_back(
        fmt::format("{}/conda-meta/{}-{}-{}.json", trial.prefix, old->name, old->version, old->build));
    trial.staging.has_scripts = trial.staging.has_scripts || any_of(paths, is_link_script);
    add_move(trial.staging, {name, old->version, "", true});
  }
}

// False when the cache is damaged.
bool try_step(Trial& trial, PackageChange step, const std::string& skeleton) {
  const std::string tool(base_name(step.installer.program));
  std::erase(step.request.options, "--yes");
  step.request.options.emplace_back("--yes");
  trial.staging.commands.push_back(packages::words_of(step));
  step.installer.prefix = skeleton;
  const auto run = [&](const char* option) {
    PackageChange one = step;
    append(one.request.options, {option, "--json"});
    return ask(trial, tool, packages::words_of(one));
  };
  const Json actions = parsed(run("--dry-run")).value("actions", Json::object());
  const Json linked = actions.value("LINK", Json::array());
  if (!linked.empty()) {
    run("--download-only");
  }
  const std::string info = ask(trial, tool, {step.installer.program, "info", "--json"});
  for (const Json& package : actions.value("UNLINK", Json::array())) {
    add_unlinked(trial, package);
    std::filesystem::remove(fmt::format("{}/conda-meta/{}.json", skeleton, base_name(stem_of(package))));
  }
  bool is_sound = true;
  for (const Json& package : linked) {
    is_sound = lay_out(trial, unpacked_folder(parsed(info), package)) && is_sound;
    add_move(trial.staging, {package.at("name"), "", package.at("version"), true});
  }
  return is_sound;
}

bool try_all(Trial& trial, const std::vector<PackageChange>& steps) {
  const std::string skeleton = trial.folder + "/prefix";
  std::filesystem::remove_all(skeleton);
  make_conda_skeleton(trial, skeleton);
  return all_of(steps, [&](const PackageChange& step) {
    return is_in(step.request.options, "--download-only") || try_step(trial, step, skeleton);
  });
}

}  // namespace

void try_conda(Trial& trial, const std::vector<PackageChange>& steps) {
  const std::string tool(base_name(steps.back().installer.program));
  try {
    const Staging before = trial.staging;
    if (!try_all(trial, steps)) {
      trial.staging = before;
      trial.staging.variables["CONDA_PKGS_DIRS"] = trial.folder + "/cache";
      try_all(trial, steps);
    }
    // The real install must solve as the trial did, however long the user takes to answer.
    trial.staging.variables[tool == "conda" ? "CONDA_LOCAL_REPODATA_TTL" : "MAMBA_LOCAL_REPODATA_TTL"] = "604800";
  } catch (const Json::exception&) {
    throw Refusal{fmt::format("what {} has answered or unpacked is not the JSON that is expected", tool), true};
  }
}

}  // namespace symdoctor::install
