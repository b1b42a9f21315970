#include "site.h"

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/modules.h"
#include "tokens.h"

namespace symdoctor::python {
namespace {

constexpr std::size_t k_max_site_folders = 200;

std::vector<StartOpen> opens_in(const files::FileSystem& files, const std::string& pth, Tokens line) {
  const auto has = [](Tokens tokens, std::string_view word) {
    return first_where(tokens, [word](const Token& token) { return token.is(word); }) != nullptr;
  };
  std::vector<StartOpen> opens;
  for (std::size_t at = 0; at + 2 < line.size(); ++at) {
    const std::optional<std::string> argument = literal(line[at + 2]);
    if (argument && line[at].is("CDLL")) {
      const Tokens call = line.subspan(at).first(find_outside_brackets(line.subspan(at), ";"));
      opens.push_back({pth, *argument, has(call, "RTLD_GLOBAL")});
    } else if (argument && line[at].is("sitedir") && has(line.first(at), "dlopen")) {  // As start_line() writes it.
      const std::string folder = files.real_path_so_far(join_path(dir_name(pth), dir_name(*argument)));
      opens.push_back({pth, join_path(folder, base_name(*argument)), has(line, "RTLD_GLOBAL"), true});
    }
  }
  return opens;
}

class SysPathBuilder {
 public:
  SysPathBuilder(Interpreter& python, const loader::Launch& launch)
      : m_python(python), m_launch(launch), m_files(launch.disk->files()) {}

  void add_folder(const std::string& path) {
    const std::string folder = absolute_path(m_launch, path);
    if (is_in(m_python.site_folders, folder) || m_python.site_folders.size() >= k_max_site_folders ||
        !m_files.is_folder(folder)) {
      return;
    }
    m_python.site_folders.push_back(folder);
    add_once(m_python.search_path, folder);
    for (const files::Entry& entry : m_files.list_or_empty(folder)) {
      if (entry.name.ends_with(".pth") && !entry.name.starts_with('.')) {
        read_pth(folder, join_path(folder, entry.name));
      }
    }
  }

  // Distributions patch `site`, so its own text says which layout holds.
  void add_prefix(const std::string& prefix, bool is_venv) {
    const files::Contents source = m_files.read_or_empty(join_path(m_python.stdlib, "site.py"));
    const std::string_view name = base_name(m_python.stdlib);
    const std::string_view lib = base_name(dir_name(m_python.stdlib));
    if (contains(source.bytes, "dist-packages")) {
      if (is_venv) {
        add_folder(fmt::format("{}/lib/{}/site-packages", prefix, name));
      }
      add_folder(fmt::format("{}/local/lib/{}/dist-packages", prefix, name));
      add_folder(prefix + "/lib/python3/dist-packages");
      add_folder(fmt::format("{}/lib/{}/dist-packages", prefix, name));
      return;
    }
    if (prefix == "/usr" && contains(source.bytes, "RPM_BUILD_ROOT")) {
      add_prefix("/usr/local", is_venv);
    }
    add_folder(fmt::format("{}/{}/{}/site-packages", prefix, lib, name));
    add_folder(fmt::format("{}/lib/{}/site-packages", prefix, name));
  }

 private:
  void read_pth(const std::string& folder, const std::string& pth) {
    const files::Contents contents = m_files.read_or_empty(pth);
    const std::string_view text = contents.bytes.substr(contents.bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (const std::string_view line : fields(text, "\r\n")) {
      if (line.starts_with("import ") || line.starts_with("import\t")) {
        read_code(folder, pth, tokenize(line));
      } else if (!line.starts_with('#') && !trim(line).empty()) {
        const std::string path = join_path(folder, line.substr(0, line.find_last_not_of(" \t") + 1));
        if (m_files.status(path)) {
          add_once(m_python.search_path, absolute_path(m_launch, path));
        }
      }
    }
  }

  void read_code(const std::string& folder, const std::string& pth, Tokens tokens) {
    if (tokens.size() > 1 && contains(tokens[1].text, "editable")) {
      read_editable_hook(folder, fmt::format("{}/{}.py", folder, tokens[1].text));
    } else if (tokens.size() > 1) {
      // The hooks that virtualenv and setuptools install are only about distutils.
      const files::Contents code = m_files.read_or_empty(fmt::format("{}/{}.py", folder, tokens[1].text));
      if ((contains(code.bytes, "meta_path") && !contains(code.bytes, "distutils")) ||
          first_where(tokens, [](const Token& token) { return token.is("meta_path"); }) != nullptr) {
        add_once(m_python.import_hooks, pth);
      }
    }
    for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
      if (const std::optional<std::string> argument =
              tokens[at].is("addsitedir") ? literal(tokens[at + 2]) : std::nullopt) {
        add_folder(*argument);
      }
    }
    append(m_python.start_opens, opens_in(m_files, pth, tokens));
  }

  // The hooks that setuptools, scikit-build-core and editables write all pair a module's name with its path.
  void read_editable_hook(const std::string& folder, const std::string& file) {
    const files::Contents contents = m_files.read_or_empty(file);
    const std::vector<Token> tokens = tokenize(contents.bytes);
    for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
      const std::optional<std::string> name = literal(tokens[at]);
      const std::optional<std::string> path = name ? literal(tokens[at + 2]) : std::nullopt;
      if (path && contains(*path, "/") && is_module_name(*name) && (tokens[at + 1].is(":") || tokens[at + 1].is(","))) {
        m_python.editable.emplace(*name, join_path(folder, *path));
      }
    }
  }

  Interpreter& m_python;
  const loader::Launch& m_launch;
  const files::FileSystem& m_files;
};

std::string user_site_of(const Interpreter& python, const loader::Launch& launch) {
  const std::string_view switched_off = value_of(launch.environment, "PYTHONNOUSERSITE");
  const std::string_view home = value_of(launch.environment, "HOME");
  std::string base(value_of(launch.environment, "PYTHONUSERBASE"));
  if (base.empty() && !home.empty()) {
    base = join_path(home, ".local");
  }
  if (base.empty() || (!switched_off.empty() && switched_off != "0")) {
    return {};
  }
  return absolute_path(launch, fmt::format("{}/lib/{}/site-packages", base, base_name(python.stdlib)));
}

}  // namespace

std::vector<StartOpen> start_opens_in(const files::FileSystem& files, const std::string& pth) {
  const files::Contents contents = files.read_or_empty(pth);
  std::vector<StartOpen> opens;
  for (const std::string_view line : fields(contents.bytes, "\r\n")) {
    append(opens, opens_in(files, pth, tokenize(line)));
  }
  return opens;
}

VenvConfig read_venv_config(const files::FileSystem& files, const std::string& path) {
  const files::Contents contents = files.read_or_empty(path);
  VenvConfig config;
  for (const std::string_view line : fields(contents.bytes, "\r\n")) {
    if (const std::size_t sign = line.find('='); sign != std::string_view::npos) {
      config[lower(trim(line.substr(0, sign)))] = trim(line.substr(sign + 1));
    }
  }
  return config;
}

void add_search_path(Interpreter& python, const loader::Launch& launch, const VenvConfig* venv) {
  for (const std::string_view entry : split(value_of(launch.environment, "PYTHONPATH"), ":")) {
    add_once(python.search_path, absolute_path(launch, entry));
  }
  add_once(python.search_path, python.stdlib);
  add_once(python.search_path, join_path(python.stdlib, "lib-dynload"));

  SysPathBuilder site(python, launch);
  if (venv != nullptr) {
    site.add_prefix(python.prefix, true);
    const auto setting = venv->find("include-system-site-packages");
    if (setting != venv->end() && lower(setting->second) != "true") {
      return;
    }
  }
  python.user_site = user_site_of(python, launch);
  if (!python.user_site.empty()) {
    site.add_folder(python.user_site);
  }
  site.add_prefix(python.base_prefix, venv != nullptr);
}

}  // namespace symdoctor::python
