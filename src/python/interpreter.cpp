// An interpreter finds its standard library from where its executable lies: beside a pyvenv.cfg it is a venv, and its
// base is the first folder above the real file that holds lib/pythonX.Y/os.py.

#include "symdoctor/python/interpreter.h"

#include <elf.h>

#include <algorithm>
#include "pyenv.h"
#include "site.h"
#include "sources.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/elf/sections.h"
#include "symdoctor/loader/runtime.h"

namespace symdoctor::python {
namespace {

struct Build {
  std::string version;
  std::string flags;  // PEP 3149's: `t` for free threading, `d` for debugging.
};

// "3.13" and "t" of "python3.13t" or "libpython3.13t.so.1.0".
std::optional<Build> build_named(std::string_view name) {
  const std::size_t start = name.find("python");
  const std::vector<std::string_view> parts = split(name.substr(start == std::string_view::npos ? 0 : start + 6), ".");
  if (parts.size() < 2 || !to_number(parts[0]) || parts[1].empty() || !is_digit(parts[1][0])) {
    return std::nullopt;
  }
  const std::size_t digits = std::min(parts[1].find_first_not_of("0123456789"), parts[1].size());
  return Build{fmt::format("{}.{}", parts[0], parts[1].substr(0, digits)), std::string(parts[1].substr(digits))};
}

std::optional<Build> build_of(const loader::Disk& disk, const std::string& real, const VenvConfig& venv) {
  const elf::File* file = disk.elf_file(real);
  for (const elf::Need& need : file ? file->links.needs : std::vector<elf::Need>()) {
    if (base_name(need.name).starts_with("libpython") && build_named(base_name(need.name))) {
      return build_named(base_name(need.name));
    }
  }
  std::optional<Build> build = build_named(base_name(real));
  for (const char* key : {"version", "version_info"}) {
    build = build ? build : build_named(value_of(venv, key));
  }
  if (!build) {
    const std::vector<std::string> landmarks =
        disk.files().find(std::string(dir_name(dir_name(real))), "lib*/python*/os.py");
    build = landmarks.empty() ? std::nullopt : build_named(base_name(dir_name(disk.real_path(landmarks.back()))));
  }
  // Only a free-threaded build splits its reference counts.
  if (build && file != nullptr && !contains(build->flags, "t") && elf::exports(*file, "_Py_MergeZeroLocalRefcount")) {
    build->flags.insert(0, "t");
  }
  return build;
}

std::optional<std::string> stdlib_in(const files::FileSystem& files, std::string_view prefix, std::string_view name) {
  for (const char* lib : {"lib", "lib64"}) {
    std::string folder = join_path(join_path(prefix, lib), name);
    if (files.is_file(folder + "/os.py") || files.is_file(folder + "/os.pyc")) {
      return folder;
    }
  }
  return std::nullopt;
}

std::string find_stdlib(const loader::Launch& launch, const std::string& real, const VenvConfig& venv,
                        const std::string& name) {
  const files::FileSystem& files = launch.disk->files();
  if (const std::string_view home = value_of(launch.environment, "PYTHONHOME"); !home.empty()) {
    const std::string prefix = absolute_path(launch, home.substr(0, home.find(':')));
    return stdlib_in(files, prefix, name).value_or(join_path(prefix, "lib/" + name));
  }
  const std::string home(value_of(venv, "home"));
  for (std::string_view folder : {std::string_view(home), dir_name(real)}) {
    // The root is no prefix: its lib is a link into /usr.
    for (; folder.starts_with('/') && folder != "/"; folder = dir_name(folder)) {
      if (const std::optional<std::string> found = stdlib_in(files, folder, name)) {
        return *found;
      }
    }
  }
  return join_path(dir_name(dir_name(real)), "lib/" + name);
}

std::string platform_of(const elf::File* file) {
  const int machine = file ? file->header.machine : EM_X86_64;
  const bool is_musl = file != nullptr && loader::libc_of(*file) == loader::Libc::musl;
  return fmt::format("{}-linux-{}",
                     machine == EM_386       ? "i386"
                     : machine == EM_AARCH64 ? "aarch64"
                                             : "x86_64",
                     is_musl ? "musl" : "gnu");
}

bool spells_out(const Interpreter& python, const elf::File* file, const std::string& text) {
  std::vector<std::string> paths = {python.executable};
  for (const elf::Need& need : file != nullptr ? file->links.needs : std::vector<elf::Need>()) {
    if (base_name(need.name).starts_with("libpython")) {
      paths.push_back(join_path(dir_name(python.stdlib), base_name(need.name)));
    }
  }
  return std::any_of(paths.begin(), paths.end(), [&](const std::string& path) {
    return find_bytes(elf::section_named(python.sources->disk().bytes(path), ".rodata"), text + '\0') != Bytes::npos;
  });
}

// The standard library's own extensions show the tag. There may be none, or those of several builds.
std::vector<std::string> suffixes_of(const Interpreter& python, const Build& build, const elf::File* file) {
  if (python.version.starts_with("2.")) {
    return {"." + platform_of(file).append(".so"), ".so", "module.so"};
  }
  const std::string start = "cpython-" + replace_all(python.version, ".", "");
  const std::string usual = fmt::format("{}{}-{}", start, build.flags, platform_of(file));
  std::string_view seen;
  for (const files::Entry& entry : python.sources->list(join_path(python.stdlib, "lib-dynload"))) {
    const std::string_view tag = tag_of(entry.name);
    seen = tag == usual || (seen.empty() && tag.starts_with(start)) ? tag : seen;
  }
  std::vector<std::string> suffixes = {fmt::format(".{}.so", seen.empty() ? usual : seen)};
  // The names of the stable ABIs differ between releases and distributions, and the interpreter spells them out.
  for (const std::string& suffix : {".abi3-" + platform_of(file) + ".so", std::string(".abi3.so"),
                                    ".abi3t-" + platform_of(file) + ".so", std::string(".abi3t.so")}) {
    if (suffix == ".abi3.so" || (compare_versions(python.version, "3.13") >= 0 && spells_out(python, file, suffix))) {
      suffixes.push_back(suffix);
    }
  }
  suffixes.emplace_back(".so");
  return suffixes;
}

Result<std::string> executable_at(const loader::Launch& launch, const std::string& path) {
  const files::FileSystem& files = launch.disk->files();
  if (!files.is_folder(path)) {
    return behind_shim(launch, path).value_or(path);
  }
  for (const files::Entry& entry : files.list_or_empty(join_path(path, "bin"))) {
    if (is_interpreter_name(entry.name)) {
      return join_path(path, "bin/" + entry.name);
    }
  }
  return failure("{} is no Python environment: it has no bin/python", path);
}

}  // namespace

Result<Interpreter> read_interpreter(const loader::Launch& launch, const std::string& path) {
  const files::FileSystem& files = launch.disk->files();
  const Result<std::string> executable = executable_at(launch, absolute_path(launch, path));
  if (!executable) {
    return pass_on(executable);
  }
  const files::Outcome<std::string> real = files.real_path(*executable);
  if (!real) {
    const files::Outcome<std::string> link = files.read_link(*executable);
    return link ? failure("{} is a link to {}, which is gone{}", *executable, *link,
                          is_environment(files, dir_name(dir_name(*executable)))
                              ? ". Its virtual environment has lost its Python: install that again, or make the "
                                "environment anew"
                              : "")
                : failure("{}: {}", *executable, files::describe(real.error()));
  }
  const std::string bin(dir_name(*executable));
  std::string config = join_path(bin, "pyvenv.cfg");
  config = files.is_file(config) ? config : join_path(dir_name(bin), "pyvenv.cfg");
  const bool is_venv = files.is_file(config);
  const VenvConfig venv = read_venv_config(files, config);

  const bool has_the_name = is_interpreter_name(base_name(*executable)) || is_interpreter_name(base_name(*real));
  const std::optional<Build> build = has_the_name ? build_of(*launch.disk, *real, venv) : std::nullopt;
  if (!build || files.read_or_empty(*real).bytes.starts_with("#!")) {
    return failure("{} is no Python interpreter", *executable);
  }

  Interpreter python;
  python.executable = *executable;
  python.version = build->version;
  python.is_free_threaded = contains(build->flags, "t");
  python.stdlib = find_stdlib(launch, *real, venv, "python" + python.version + (python.is_free_threaded ? "t" : ""));
  python.base_prefix = dir_name(dir_name(python.stdlib));
  python.prefix = is_venv ? std::string(dir_name(bin)) : python.base_prefix;
  python.sources = std::make_shared<Sources>(launch, python.version);
  python.extension_suffixes = suffixes_of(python, *build, launch.disk->elf_file(*real));
  add_search_path(python, launch, is_venv ? &venv : nullptr);
  return python;
}

bool is_interpreter_name(std::string_view name) {
  if (name.starts_with("platform-")) {  // RHEL 8's.
    name.remove_prefix(9);
  }
  return name.starts_with("python") && name.find_first_not_of("0123456789.tdm", 6) == std::string_view::npos;
}

std::string absolute_path(const loader::Launch& launch, std::string_view path) {
  const std::string whole = join_path(launch.cwd, path);
  std::string clean = "/";
  for (const std::string_view part : fields(whole, "/")) {
    if (part == "..") {
      const files::FileSystem& files = launch.disk->files();
      clean = std::string(dir_name(files.read_link(clean) ? files.real_path_or_same(clean) : clean));
    } else if (part != ".") {
      clean = join_path(clean, part);
    }
  }
  return clean;
}

}  // namespace symdoctor::python
