#include "rule_steps.h"

#include <algorithm>

#include "sources.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"
#include "symdoctor/model/package.h"

namespace symdoctor::python {
namespace {

constexpr std::string_view k_search_path = "{sys.path}/";

bool is_record(std::string_view name) {
  return name.ends_with(".dist-info") || name.ends_with(".egg-info");
}

// The version in the name of NAME-VERSION.dist-info, when there is just one such folder.
std::string recorded_version(const Sources& sources, const std::string& root, std::string_view distribution) {
  std::vector<std::string> versions;
  for (const files::Entry& entry : sources.list(root)) {
    const std::size_t dash = entry.name.find('-');
    if (is_record(entry.name) && normal_package_name(entry.name.substr(0, dash)) == normal_package_name(distribution)) {
      add_once(versions, release_of(entry.name.substr(dash + 1)));
    }
  }
  return versions.size() == 1 ? versions[0] : "";
}

void add_entry_points(std::string_view text, std::string_view group, std::vector<std::string>& modules) {
  bool is_in_group = false;
  for (const std::string_view raw : fields(text, "\r\n")) {
    const std::string_view line = trim(raw);
    if (line.starts_with('[')) {
      is_in_group = trim(line, "[] ") == group;
    } else if (const std::size_t sign = line.find('=');
               is_in_group && sign != std::string_view::npos && line[0] != '#') {
      const std::string_view target = line.substr(sign + 1);
      add_once(modules, std::string(trim(target.substr(0, target.find_first_of(":[")))));
    }
  }
}

bool meets(const std::string& version, const std::string& constraint) {
  return constraint.empty() || (!version.empty() && satisfies(version, constraint));
}

}  // namespace

std::string assigned_version(const Interpreter& python, const std::string& file, std::string_view name) {
  const files::Contents contents = python.sources->files().read_or_empty(file);
  for (Lines lines(contents.bytes); !lines.at_end();) {
    const bool is_it = lines.first_word() == name;
    const std::string_view line = lines.take();
    if (is_it) {
      return release_of(literal(tokenize(line).back()).value_or(""));
    }
  }
  return {};
}

InstalledRule::InstalledRule(const Interpreter& python, const rules::ImportRule& rule, const Module& module)
    : m_python(python), m_module(module), m_folder(module.folders.empty() ? dir_name(module.file) : module.folders[0]) {
  const std::vector<std::string_view> parts = split(module.name, ".");
  std::string root = m_folder;
  for (std::size_t up = module.folders.empty() ? 1 : 0; up < parts.size(); ++up) {
    root = std::string(dir_name(root));
  }
  m_release = recorded_version(*python.sources, root, rule.distribution.empty() ? parts[0] : rule.distribution);
  if (m_release.empty()) {
    m_release = assigned_version(python, fmt::format("{}/{}/version.py", root, parts[0]), "__version__");
  }
  for (const auto& [name, file] : rule.values) {
    m_values[name] = assigned_version(python, join_path(m_folder, file), name);
  }
}

bool InstalledRule::holds(const rules::When& when) const {
  const auto has_value = [&](const auto& wanted) {
    return meets(std::string(value_of(m_values, wanted.first)), wanted.second);
  };
  const auto has_variable = [&](const auto& wanted) {
    const std::string* value = m_python.sources->variable(wanted.first);
    return any_glob_matches(wanted.second, value != nullptr ? *value : "");
  };
  return meets(m_release, when.releases) && std::all_of(when.values.begin(), when.values.end(), has_value) &&
         std::all_of(when.environment.begin(), when.environment.end(), has_variable) &&
         (when.has.empty() || !matches(when.has).empty()) &&
         (when.exists.empty() || m_python.sources->files().status(when.exists));
}

std::vector<std::string> InstalledRule::modules_of(const rules::ImportStep& step) const {
  if (step.kind == rules::ImportStep::Kind::import) {
    return {step.subject};
  }
  std::vector<std::string> modules;
  if (step.kind != rules::ImportStep::Kind::entry_points) {
    return modules;
  }
  for (const std::string& folder : m_python.search_path) {
    for (const files::Entry& entry : m_python.sources->list(folder)) {
      if (is_record(entry.name)) {
        const std::string file = fmt::format("{}/{}/entry_points.txt", folder, entry.name);
        add_entry_points(m_python.sources->files().read_or_empty(file).bytes, step.subject, modules);
      }
    }
  }
  return modules;
}

std::vector<loader::Open> InstalledRule::opens_of(const rules::ImportStep& step) const {
  std::vector<std::string> paths;
  if (step.kind == rules::ImportStep::Kind::extension) {
    for (const std::string& suffix : m_python.extension_suffixes) {
      append(paths, matches(step.subject + suffix));
    }
    if (paths.empty()) {
      paths = matches(step.subject + ".*.so");  // For another Python, as the caller will see.
    }
  } else if (step.kind == rules::ImportStep::Kind::open || step.kind == rules::ImportStep::Kind::open_each) {
    paths = matches(step.subject);
  } else if (step.kind == rules::ImportStep::Kind::open_first) {
    paths = matches(step.subject);
    std::reverse(paths.begin(), paths.end());
  } else if (step.kind == rules::ImportStep::Kind::search) {
    for (const std::string& name : step.names) {
      if (!contains(name, "/") || m_python.sources->files().is_file(filled(name))) {
        paths.push_back(filled(name));
      }
    }
  }
  if (paths.empty() && step.is_required &&
      contains(m_python.sources->files().read_or_empty(m_module.file).bytes,
               library_stem(base_name(step.subject)).substr(0, base_name(step.subject).find('{')))) {
    paths = {join_path(m_folder, filled(step.subject))};
  }
  std::vector<loader::Open> opens(
      step.kind == rules::ImportStep::Kind::open_each ? paths.size() : std::min<std::size_t>(paths.size(), 1));
  for (std::size_t at = 0; at < opens.size(); ++at) {
    opens[at].name = paths[at];
    opens[at].is_global = step.is_global;
    opens[at].is_lazy = step.is_lazy;
    if (step.kind == rules::ImportStep::Kind::open_first || step.kind == rules::ImportStep::Kind::search) {
      opens[at].alternatives.assign(paths.begin() + 1, paths.end());
    }
    add_companions(step.companions, opens[at]);
  }
  return opens;
}

bool InstalledRule::is_release(const std::optional<std::string>& releases) const {
  return releases && meets(m_release, *releases);
}

std::string InstalledRule::filled(std::string_view text) const {
  std::string result = replace_all(replace_all(text, "{python}", m_python.version), "{prefix}", m_python.prefix);
  for (const auto& [name, value] : m_values) {
    result = replace_all(result, "{" + name + ".major}", value.substr(0, value.find('.')));
    result =
        replace_all(replace_all(result, "{" + name + ".digits}", replace_all(value, ".", "")), "{" + name + "}", value);
  }
  return result;
}

std::vector<std::string> InstalledRule::texts_that_hold(const std::vector<rules::ConditionalText>& texts) const {
  std::vector<std::string> found;
  for (const rules::ConditionalText& text : texts) {
    if (holds(text.when)) {
      found.push_back(filled(text.text));
    }
  }
  return found;
}

std::vector<std::string> InstalledRule::matches(const std::string& pattern) const {
  const files::FileSystem& files = m_python.sources->files();
  if (!pattern.starts_with(k_search_path)) {
    return files.find(m_folder, filled(pattern));
  }
  std::vector<std::string> paths;
  for (const std::string& folder : m_python.search_path) {
    append(paths, files.find(folder, filled(pattern.substr(k_search_path.size()))));
  }
  return paths;
}

std::optional<std::string> InstalledRule::locate(const rules::Companion& library,
                                                 const std::vector<std::string>& folders) const {
  for (const std::string& root : m_python.search_path) {
    for (const std::string& pattern : folders) {
      const std::string folder = join_path(root, replace_all(pattern, "{part}", library.part));
      for (const files::Entry& entry : m_python.sources->list(folder)) {
        if (glob_matches(library.file, entry.name)) {
          return join_path(folder, entry.name);
        }
      }
    }
  }
  return std::nullopt;
}

void InstalledRule::add_companions(const rules::Companions& companions, loader::Open& open) const {
  const std::vector<std::string> folders = texts_that_hold(companions.folders);
  const std::vector<std::string> gates = texts_that_hold(companions.gates);
  open.triggers = texts_that_hold(companions.triggers);
  const bool has_own_triggers = !open.triggers.empty();
  bool preload_goes_on = !gates.empty();
  for (const rules::Companion& library : companions.libraries) {
    if (!holds(library.when)) {
      continue;
    }
    if (!has_own_triggers && !library.is_optional) {
      open.triggers.emplace_back(library.file.substr(0, library.file.find('.')));
    }
    const std::optional<std::string> path = locate(library, folders);
    if (!path && library.is_optional) {
      continue;
    }
    loader::Open companion;
    // A glob is the name of no file, so the fallback fails here, as it does in life.
    companion.name = path.value_or(join_path(m_folder, library.file));
    open.fallback.push_back(companion);
    if (preload_goes_on && is_release(library.preloaded_in)) {
      preload_goes_on = path || is_release(companions.skips_absent_in);
      if (path) {
        companion.on_failure = OnFailure::probe;
        open.follow_up.push_back(companion);
      }
    }
  }
  open.gate = open.follow_up.empty() ? "" : gates[0];
}

}  // namespace symdoctor::python
