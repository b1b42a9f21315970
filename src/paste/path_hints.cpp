#include <algorithm>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/paste/path_hints.h"

namespace symdoctor::paste {
namespace {

// A path cut at its site directory.
struct InSite {
  std::string_view site;
  std::string_view rest;
};

std::optional<InSite> in_site(std::string_view path) {
  for (const std::string_view name : {"site-packages/", "dist-packages/"}) {
    if (const std::size_t at = path.rfind(name); at != std::string_view::npos) {
      return InSite{path.substr(0, at + name.size() - 1), path.substr(at + name.size())};
    }
  }
  return std::nullopt;
}

std::optional<Package> package_at(std::string_view path) {
  const std::optional<InSite> place = in_site(path);
  if (!place || !contains(place->rest, "/")) {
    return std::nullopt;
  }
  std::string_view folder = place->rest.substr(0, place->rest.find('/'));
  Package package;
  package.place = place->site;
  if (const std::optional<Captures> egg = glob_captures("{name}-{version}-py*.egg", folder)) {
    package.name = egg->at("name");
    package.version = egg->at("version");
    return package;
  }
  folder.remove_suffix(folder.ends_with(".libs") ? 5 : 0);
  package.name = folder;
  return !folder.empty() && all_of(folder, is_word) ? std::optional(package) : std::nullopt;
}

// `site-packages/a/b/__init__.py` is `a.b`.
std::string module_at(std::string_view path) {
  const std::optional<InSite> place = in_site(path);
  std::string name = place ? replace_all(place->rest.substr(0, place->rest.find('.')), "/", ".") : "";
  if (name.ends_with(".__init__") || name.ends_with(".init")) {  // Markdown takes the underscores.
    name.resize(name.rfind('.'));
  }
  return contains(name, "-") ? "" : name;
}

void read_python(std::string_view path, PathHints& hints) {
  const std::optional<Captures> folder = glob_captures("{prefix}/lib*/python{major:#}.{minor:#}{rest}", path);
  if (folder && hints.python.empty()) {
    hints.python = folder->at("major") + "." + folder->at("minor");
    const std::string_view before = path.substr(0, path.find("/python" + hints.python + folder->at("rest")));
    hints.prefix = dir_name(before);
    hints.is_user_site = hints.prefix.ends_with("/.local");
  }
}

std::string machine_in(std::string_view path) {
  for (const std::string_view machine : {"x86_64", "aarch64", "i386", "powerpc64le", "s390x", "riscv64", "arm"}) {
    if (contains(path, std::string(machine) + "-linux-")) {
      return machine == "x86_64" ? "x86-64" : machine == "powerpc64le" ? "ppc64le" : std::string(machine);
    }
  }
  return {};
}

std::optional<Manager> system_manager_in(std::string_view path) {
  const bool is_multiarch =
      glob_matches("*/lib/*-linux-gnu*/*", path) && (path.starts_with("/usr/lib/") || path.starts_with("/lib/"));
  if (is_multiarch || contains(path, "/dist-packages/")) {
    return Manager::dpkg;
  }
  return contains(path, "-linux-musl") ? std::optional(Manager::apk) : std::nullopt;
}

void read_import(const PastedError& error, PathHints& hints) {
  const Traceback& traceback = error.traceback;
  for (const std::string& file : traceback.files) {
    hints.module = hints.module.empty() ? module_at(file) : hints.module;
  }
  if (traceback.imports.empty() || (!traceback.files.empty() && in_site(traceback.files.front()))) {
    return;
  }
  // Of `import a, b`, the one whose files the traceback goes on to; else the last.
  const auto top = [](std::string_view module) { return module.substr(0, module.find('.')); };
  const std::string entered = hints.module.empty() ? module_at(error.miss.object) : hints.module;
  auto failed = std::find_if(traceback.imports.begin(), traceback.imports.end(),
                             [&](const std::string& module) { return top(module) == top(entered); });
  if (failed == traceback.imports.end() && !hints.module.empty()) {
    return;  // The statement imports the user's own code, which leads there.
  }
  failed -= failed == traceback.imports.end() ? 1 : 0;
  hints.module = *failed;
  hints.imported_before.assign(traceback.imports.begin(), failed);
}

}  // namespace

std::string folded_path(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : fields(path, "/")) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (part != ".") {
      parts.emplace_back(part);
    }
  }
  return (path.starts_with('/') ? "/" : "") + join(parts, "/");
}

std::string conda_prefix_in(std::string_view path) {
  const std::vector<std::string_view> parts = fields(path, "/");
  const auto up_to = [&](std::size_t index) {
    return std::string(
        path.substr(0, static_cast<std::size_t>(parts[index].data() - path.data()) + parts[index].size()));
  };
  for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
    const std::string name = lower(parts[index]);
    if (contains(name, "conda") || contains(name, "mamba") || contains(name, "miniforge") || name == ".pixi") {
      const bool is_named = parts[index + 1] == "envs" && index + 3 < parts.size();
      const std::size_t last = is_named ? index + 2 : index;
      if (parts[last + 1] == "lib" || parts[last + 1] == "bin") {
        return up_to(last);
      }
    }
  }
  return {};
}

PathHints path_hints_of(const PastedError& error) {
  PathHints hints;
  const Miss& miss = error.miss;
  // The files that Python itself found tell its environment; a library may have come from anywhere.
  std::vector<std::string> paths(error.traceback.files.rbegin(), error.traceback.files.rend());
  std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) { return in_site(path).has_value(); });
  paths.insert(in_site(miss.object) ? paths.begin() : paths.end(), miss.object);
  append(paths, {error.entry, error.program, miss.library});

  std::optional<Manager> system = error.is_musl ? std::optional(Manager::apk) : std::nullopt;
  std::string conda;
  bool uses_uv = false;
  for (const std::string& path : paths) {
    read_python(path, hints);
    conda = conda.empty() ? conda_prefix_in(folded_path(path)) : conda;
    hints.machine = hints.machine.empty() ? machine_in(path) : hints.machine;
    system = system ? system : system_manager_in(path);
    uses_uv = uses_uv || contains(path, "/share/uv/") || contains(path, "/.cache/uv/");
  }
  if (const auto tag = glob_captures("*.cpython-3{minor:#}*", miss.object); tag && hints.python.empty()) {
    hints.python = "3." + tag->at("minor");
  }
  hints.prefix = hints.prefix.empty() ? conda : hints.prefix;
  hints.is_conda = !conda.empty() && conda == folded_path(hints.prefix);

  const bool is_library_at_fault = miss.object.empty() && miss.kind != MissKind::version;
  hints.package = package_at(folded_path(is_library_at_fault ? miss.library : miss.object));
  if (!hints.package && miss.object.empty()) {
    for (const std::string& file : error.traceback.files) {
      hints.package = in_site(file) ? package_at(file) : hints.package;
    }
  }
  read_import(error, hints);

  if (hints.is_conda) {
    hints.managers.push_back(Manager::conda);
  }
  if (!hints.python.empty() || hints.package) {
    hints.managers.push_back(uses_uv ? Manager::uv : Manager::pip);
  }
  if (system) {
    hints.managers.push_back(*system);
  }
  return hints;
}

}  // namespace symdoctor::paste
