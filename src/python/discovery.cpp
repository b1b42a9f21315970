// Which interpreter the user means.

#include "pyenv.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/python/interpreter.h"

namespace symdoctor::python {
namespace {

constexpr std::string_view k_default_path = "/usr/local/bin:/usr/bin:/bin";

bool is_executable(const files::FileSystem& files, const std::string& path) {
  const files::Outcome<files::Status> status = files.status(path);
  return status && status->type == files::FileType::regular && (status->mode & 0111U) != 0;
}

std::vector<std::string> path_folders(const loader::Launch& launch) {
  const auto set = launch.environment.find("PATH");
  std::vector<std::string> folders;
  for (const std::string_view entry : split(set == launch.environment.end() ? k_default_path : set->second, ":")) {
    folders.push_back(absolute_path(launch, entry));
  }
  return folders;
}

// The nearest file of this name, in the folder or above it.
std::optional<std::string> nearest_file(const files::FileSystem& files, std::string_view folder,
                                        std::string_view name) {
  for (;; folder = dir_name(folder)) {
    if (files.is_file(join_path(folder, name))) {
      return join_path(folder, name);
    }
    if (folder.size() <= 1) {
      return std::nullopt;
    }
  }
}

std::vector<std::string> pyenv_versions(const loader::Launch& launch, const std::string& root) {
  const files::FileSystem& files = launch.disk->files();
  std::vector<std::string> versions;
  for (const std::string_view version : fields(value_of(launch.environment, "PYENV_VERSION"), ":")) {
    versions.emplace_back(version);
  }
  if (versions.empty()) {
    const files::Contents chosen =
        files.read_or_empty(nearest_file(files, launch.cwd, ".python-version").value_or(join_path(root, "version")));
    for (const std::string_view line : fields(chosen.bytes, "\r\n")) {
      if (!trim(line).empty() && !trim(line).starts_with('#')) {
        versions.emplace_back(fields(line)[0]);
      }
    }
  }
  return versions;
}

// A version that is not installed under that very name stands for the newest that starts with it.
std::string pyenv_prefix(const files::FileSystem& files, const std::string& root, const std::string& version) {
  std::string newest = version;
  for (const files::Entry& entry : files.list_or_empty(join_path(root, "versions"))) {
    if (entry.name == version) {
      return join_path(root, "versions/" + version);
    }
    const bool is_release = entry.name.find_first_not_of("0123456789.", version.size()) == std::string::npos;
    if (entry.name.starts_with(version + ".") && is_release && numbers_less(newest, entry.name)) {
      newest = entry.name;
    }
  }
  return join_path(root, "versions/" + newest);
}

// uvx and pipx put the environment of the tool that they run first on PATH. uv keeps it in its cache.
bool is_tool_environment(const files::FileSystem& files, const std::string& prefix) {
  return files.is_file(join_path(prefix, "pyvenv.cfg")) &&
         (files.is_file(join_path(prefix, "uv-receipt.toml")) ||
          files.is_file(join_path(prefix, "pipx_metadata.json")) ||
          (glob_matches("archive-v{n:#}", base_name(dir_name(files.real_path_or_same(prefix)))) &&
           files.is_file(join_path(prefix, "bin/symdoctor"))));
}

std::optional<std::string> program_in(const loader::Launch& launch, const std::string& folder, std::string_view name) {
  const std::string path = join_path(folder, name);
  if (!is_executable(launch.disk->files(), path)) {
    return std::nullopt;
  }
  return is_pyenv_shim(launch.disk->files(), path) ? behind_shim(launch, path) : path;
}

// Base is the installation itself, which holds conda and is active in every shell.
bool is_conda_base(const loader::Launch& launch, const std::string& prefix) {
  return value_of(launch.environment, "CONDA_DEFAULT_ENV") == "base" ||
         value_of(launch.environment, "MAMBA_ROOT_PREFIX") == prefix ||
         launch.disk->files().is_folder(join_path(prefix, "condabin"));
}

}  // namespace

bool is_pyenv_shim(const files::FileSystem& files, const std::string& path) {
  if (base_name(dir_name(path)) != "shims") {
    return false;
  }
  const files::Contents contents = files.read_or_empty(path);
  return contents.bytes.starts_with("#!") && contains(contents.bytes, "PYENV_ROOT");
}

std::optional<std::string> behind_shim(const loader::Launch& launch, const std::string& path) {
  const files::FileSystem& files = launch.disk->files();
  if (!is_pyenv_shim(files, path)) {
    return std::nullopt;
  }
  const std::string root(dir_name(dir_name(path)));
  for (const std::string& version : pyenv_versions(launch, root)) {
    if (version == "system") {
      break;
    }
    std::string program = join_path(pyenv_prefix(files, root, version) + "/bin", base_name(path));
    if (is_executable(files, program)) {
      return program;
    }
  }
  for (const std::string& folder : path_folders(launch)) {
    std::string program = join_path(folder, base_name(path));
    if (is_executable(files, program) && !is_pyenv_shim(files, program)) {
      return program;
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_program(const loader::Launch& launch, const std::string& name) {
  for (const std::string& folder : path_folders(launch)) {
    if (std::optional<std::string> program = program_in(launch, folder, name)) {
      return program;
    }
  }
  return std::nullopt;
}

Result<std::optional<Interpreter>> active_interpreter(const loader::Launch& launch, const std::string& own_prefix) {
  const files::FileSystem& files = launch.disk->files();
  std::optional<Interpreter> found;
  const auto is_at = [&](const std::string& path, std::string_view chosen_by) {
    if (Result<Interpreter> python = path.empty() ? failure("unset") : read_interpreter(launch, path)) {
      found = std::move(*python);
      found->chosen_by = chosen_by;
    }
    return found.has_value();
  };
  if (!is_tool_environment(files, own_prefix) && !is_conda_base(launch, own_prefix) &&
      is_at(own_prefix, "the place of symdoctor itself")) {
    return found;
  }
  // To go on to another Python would give an answer about the wrong one.
  if (const std::string venv(value_of(launch.environment, "VIRTUAL_ENV"));
      !venv.empty() && is_environment(files, venv)) {
    if (const Result<Interpreter> python = read_interpreter(launch, venv); !python) {
      return failure("VIRTUAL_ENV: {}", python.error().message);
    }
  }
  const std::string conda(value_of(launch.environment, "CONDA_PREFIX"));
  if (is_at(std::string(value_of(launch.environment, "VIRTUAL_ENV")), "VIRTUAL_ENV") ||
      (!conda.empty() && !is_conda_base(launch, conda) && is_at(conda, "CONDA_PREFIX"))) {
    return found;
  }
  bool is_inside_a_project = false;
  // A member of a uv workspace has the environment of the workspace's root.
  for (std::string_view folder = launch.cwd; !folder.empty(); folder = folder == "/" ? "" : dir_name(folder)) {
    const files::Contents project = files.read_or_empty(join_path(folder, "pyproject.toml"));
    const bool is_project = files.is_file(join_path(folder, "pyproject.toml"));
    const bool governs = is_project && (!is_inside_a_project || contains(project.bytes, "[tool.uv.workspace"));
    if ((governs && is_at(join_path(folder, ".venv"), "the .venv beside pyproject.toml")) ||
        ((is_project || files.is_file(join_path(folder, "pixi.toml"))) &&
         is_at(join_path(folder, ".pixi/envs/default"), "the pixi project"))) {
      return found;
    }
    is_inside_a_project = is_inside_a_project || is_project;
  }
  for (const std::string& folder : path_folders(launch)) {
    for (const char* name : {"python", "python3"}) {
      const std::optional<std::string> program = program_in(launch, folder, name);
      if (program && !is_tool_environment(files, std::string(dir_name(folder))) &&
          is_at(*program, "the first python on PATH")) {
        return found;
      }
    }
  }
  return std::nullopt;
}

bool is_environment(const files::FileSystem& files, std::string_view folder) {
  return files.is_file(join_path(folder, "pyvenv.cfg")) || files.is_folder(join_path(folder, "conda-meta"));
}

std::optional<std::string> interpreter_around(const files::FileSystem& files, const std::string& path) {
  std::string_view version_folder;  // "python3.11", once the walk up has passed it.
  for (std::string_view folder = dir_name(path); folder.size() > 1; folder = dir_name(folder)) {
    if (base_name(dir_name(folder)).starts_with("lib") && is_interpreter_name(base_name(folder))) {
      version_folder = base_name(folder);
    }
    const bool is_prefix = is_environment(files, folder);
    if (is_prefix) {
      for (const char* name : {"bin/python", "bin/python3"}) {
        if (files.is_file(join_path(folder, name))) {
          return join_path(folder, name);
        }
      }
    }
    // A user site has no standard library beside it, whatever its bin holds. /usr/local's may be that of /usr.
    std::string program = fmt::format("{}/bin/{}", folder, version_folder);
    if (!version_folder.empty() && files.is_file(program) &&
        (is_prefix || !files.find(std::string(folder), fmt::format("lib*/{}*/os.py", version_folder)).empty())) {
      return program;
    }
    if (is_prefix) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::python
