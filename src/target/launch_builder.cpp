#include "launch_builder.h"

#include <algorithm>
#include <span>

#include "missing_modules.h"
#include "program.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"

namespace symdoctor::target {
namespace {

using loader::Open;

constexpr int k_max_assumed_providers = 32;

std::optional<std::string> library_of_name(const python::Interpreter& python, std::vector<std::string> folders,
                                           std::string_view name) {
  append(folders, python.site_folders);
  for (const std::string& folder : folders) {
    for (const std::string& path : python::libraries_below(python, folder)) {
      if (base_name(path) == name) {
        return path;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

LaunchBuilder::LaunchBuilder(const System& system, Target asked, Python python, std::string path) : m_system(&system) {
  plan.target = std::move(asked);
  if (const std::optional<RunningProcess>& process = plan.target.process) {
    assume(fmt::format("inside process {} ({}), with its {} open; those opened late are taken to be local",
                       process->pid, process->program, count_of(process->library_count, "library", "libraries")));
  }
  plan.path = std::move(path);
  plan.python = std::move(python);
  plan.launch = system.launch;
  plan.launch.environment = changed(std::move(plan.launch.environment), plan.target.inherited);
  for (const auto& [name, value] : plan.target.inherited) {
    add_once(plan.target.overwritten_variables, name);
  }
}

Result<void> LaunchBuilder::start(std::string program) {
  if (plan.python && program == python().executable && !plan.target.host) {
    for (const python::StartOpen& start : python().start_opens) {
      opens().push_back(python::open_at_start(start));
      assume(fmt::format("{} opens {} as Python starts", base_name(start.pth_file), base_name(start.library)));
    }
  }
  plan.launch.executable = std::move(program);
  m_own_start = opens().size();
  return add_steps();
}

Result<void> LaunchBuilder::start_host() {
  const std::string host = plan.target.host.value_or(plan.python ? python().executable : "");
  if (host.empty()) {
    return start({});
  }
  const std::string path = python::absolute_path(plan.launch, host);
  const std::optional<std::string> program = m_system->files().is_file(path) ? path
                                             : contains(host, "/")           ? std::nullopt
                                                                             : python::find_program(plan.launch, host);
  if (!program) {
    return failure("--host {}: no such program", host);
  }
  if (!plan.target.host) {
    return start(*program);
  }
  const std::string started = follow_command(*m_system, plan, {*program}).front();
  const std::string real = m_system->disk().real_path(started);
  for (const rules::HostRule& rule : m_system->rules.loading().hosts) {
    for (const std::string& glob : is_in(rule.programs, base_name(real)) ? rule.opens : std::vector<std::string>()) {
      for (const std::string& library : m_system->files().find(std::string(dir_name(real)), glob)) {
        opens().push_back({.name = m_system->disk().real_path(library), .is_global = true, .reason = rule.name});
        assume(fmt::format("{} has {} open", rule.name, base_name(library)));
      }
    }
  }
  return start(started);
}

Result<void> LaunchBuilder::add_steps() {
  for (const Step& step : plan.target.before) {
    if (step.kind == Step::Kind::mapped) {
      opens().push_back(
          {.name = step.name, .is_lazy = true, .on_failure = OnFailure::probe, .reason = "the running process"});
    } else if (step.kind != Step::Kind::import) {
      Open& open = opens().emplace_back();
      open.name = contains(step.name, "/") ? join_path(plan.launch.cwd, step.name) : step.name;
      open.is_global = step.kind == Step::Kind::open_global;
      open.reason = (open.is_global ? "--open-global " : "--open ") + step.name;
    } else if (!plan.python) {
      return failure("--import {} needs a Python, and none is active: name one with --python", step.name);
    } else if (python::find_module(python(), step.name, working_folder(*m_system)) ||
               python::may_be_built_in(step.name)) {
      add_import(step.name, working_folder(*m_system));
    } else {
      return failure("--import {}: {} has no such module", step.name, python().executable);
    }
    m_own_start = opens().size();
  }
  return {};
}

void LaunchBuilder::add(const python::Plan& import, OnFailure highest) {
  auto missing = import.missing_modules.begin();
  for (std::size_t at = 0; at <= import.opens.size(); ++at) {
    for (; missing != import.missing_modules.end() && missing->position <= at; ++missing) {
      if (highest == OnFailure::fatal &&
          !first_where(m_missing_modules, [&](const auto& old) { return old.module == missing->module; })) {
        m_missing_modules.push_back(*missing);
        m_missing_modules.back().position = opens().size();
      }
    }
    if (at < import.opens.size()) {
      Open open = import.opens[at];
      open.on_failure = std::max(open.on_failure, highest);
      add(std::move(open));
    }
  }
  for (const auto& package : highest == OnFailure::fatal ? import.packages : std::vector<python::ImportedPackage>()) {
    add_once(plan.packages, package);
  }
  append(plan.unreadable, import.unreadable);
  append(m_ctypes_callers, import.ctypes_callers);
  for (const std::string& assumption : import.assumptions) {
    assume(assumption);
  }
}

void LaunchBuilder::add(Open open) {
  Open* earlier = first_where(opens(), [&](const Open& other) { return other.name == open.name && !other.is_aside; });
  if (earlier != nullptr && (earlier->is_global || !open.is_global)) {
    earlier->on_failure = std::min(earlier->on_failure, open.on_failure);
  } else {
    opens().push_back(std::move(open));
  }
}

void LaunchBuilder::add_import(const std::string& module, const std::string& first_folder) {
  add(*python::plan_import(python(), m_system->rules, module, first_folder));
}

void LaunchBuilder::assume(std::string assumption) {
  add_once(plan.assumptions, std::move(assumption));
}

void LaunchBuilder::cut(std::size_t count) {
  opens().resize(std::min(count, opens().size()));
  std::erase_if(m_missing_modules, [&](const python::MissingModule& missing) { return missing.position >= count; });
}

void LaunchBuilder::add_first_imports() {
  // Whether one's own wheel imports what it needs is the very question.
  if (m_system->staged) {
    return;
  }
  for (const rules::FirstRule& rule : m_system->rules.loading().firsts) {
    const std::optional<python::Module> module = python::find_module(python(), rule.module);
    if (!module || module->folders.empty()) {
      continue;
    }
    const auto is_its_own = [&](const Open& open) { return is_under(open.name, module->folders[0]); };
    const auto needy = std::find_if(opens().begin(), opens().end(), [&](const Open& open) {
      return is_its_own(open) ||
             (open.on_failure != OnFailure::probe && needs_any(m_system->disk(), open.name, rule.libraries));
    });
    const auto index = static_cast<std::size_t>(needy - opens().begin());
    if (needy == opens().end() || is_its_own(*needy) || index < m_own_start) {
      continue;
    }
    const std::vector<Open> rest(needy, opens().end());
    opens().resize(index);
    assume(fmt::format("{} is imported first", rule.module));
    const std::size_t old_missing = m_missing_modules.size();
    add(*python::plan_import(python(), m_system->rules, rule.module), rest[0].on_failure);
    for (python::MissingModule& missing : std::span(m_missing_modules).first(old_missing)) {
      missing.position += missing.position > index ? opens().size() - index : 0;
    }
    for (const Open& open : rest) {
      add(open);
    }
  }
}

std::optional<std::pair<std::size_t, Open>> LaunchBuilder::provider_to_assume() const {
  const std::vector<Open>& all = plan.launch.opens;
  const loader::LinkMap map = loader::resolve(plan.launch);
  for (const loader::Load& load : map.loads) {
    const Open* needy = first_where(all, [&](const Open& open) { return open.name == load.open.name; });
    for (const loader::Fault& fault : load.faults) {
      const python::CtypesCaller* opener = first_where(m_ctypes_callers, [&](const python::CtypesCaller& candidate) {
        return fault.miss.kind == MissKind::library && is_in(candidate.libraries, library_stem(fault.miss.library));
      });
      if (opener == nullptr || needy == nullptr) {
        continue;
      }
      const auto provider = library_of_name(python(), {std::string(dir_name(opener->file))}, fault.miss.library);
      if (provider && !first_where(all, [&](const Open& open) { return open.name == *provider && &open <= needy; })) {
        Open open;
        open.name = *provider;
        open.is_global = opener->is_global;
        open.on_failure = needy->on_failure;
        open.reason = opener->file.substr(python::position_of(python(), opener->file).root.size() + 1);
        return std::pair(static_cast<std::size_t>(needy - all.data()), open);
      }
    }
  }
  return std::nullopt;
}

void LaunchBuilder::assume_ctypes_preloads() {
  // To find out takes a resolution, which most imports need not pay for.
  std::vector<std::string> globs;
  for (const python::CtypesCaller& opener : m_ctypes_callers) {
    for (const std::string& stem : opener.libraries) {
      if (stem != "libc" && stem != "libm") {
        add_once(globs, stem + ".so*");
      }
    }
  }
  if (globs.empty() ||
      !first_where(opens(), [&](const Open& open) { return needs_any(m_system->disk(), open.name, globs); })) {
    return;
  }
  for (int round = 0; round < k_max_assumed_providers; ++round) {
    const std::optional<std::pair<std::size_t, Open>> found = provider_to_assume();
    if (!found) {
      return;
    }
    const auto& [index, open] = *found;
    assume(fmt::format("{} has opened {}", open.reason, base_name(open.name)));
    opens().insert(opens().begin() + static_cast<std::ptrdiff_t>(index), open);
    for (python::MissingModule& missing : m_missing_modules) {
      missing.position += missing.position > index ? 1 : 0;
    }
  }
}

LaunchPlan LaunchBuilder::finish() && {
  std::vector<std::string> unseen;
  for (const python::MissingModule& missing : m_missing_modules) {
    std::optional<FailedImport> failed = prove_missing(*m_system, python(), missing);
    if (!failed) {
      unseen.push_back(missing.module);
      continue;
    }
    plan.failed_imports.push_back(std::move(*failed));
    if (missing.is_fatal) {
      opens().resize(std::min(missing.position, opens().size()));
      break;
    }
  }
  // A submodule with no file is, as a rule, made by its parent. A top-level module is less easy to conjure up.
  std::erase_if(unseen, [](const std::string& module) { return contains(module, "."); });
  plan.unseen_modules = unseen;
  if (!unseen.empty()) {
    const std::size_t more = unseen.size() - std::min<std::size_t>(unseen.size(), 3);
    unseen.resize(unseen.size() - more);
    assume(fmt::format("imported, but not on sys.path, and taken to be supplied at run time: {}{}", join(unseen, ", "),
                       more == 0 ? "" : fmt::format(" and {} more", more)));
  }
  return std::move(plan);
}

Target aimed_at(Target options, Target::Kind kind, std::string name, const Python& python) {
  options.kind = kind;
  options.name = std::move(name);
  options.interpreter = python ? python->executable : "";
  return options;
}

std::string working_folder(const System& system) {
  return value_of(system.launch.environment, "PYTHONSAFEPATH").empty() ? system.launch.cwd : "";
}

bool needs_any(const loader::Disk& disk, const std::string& path, const std::vector<std::string>& globs) {
  const elf::File* file = path.starts_with('/') ? disk.elf_file(path) : nullptr;
  return file != nullptr &&
         first_where(file->links.needs, [&](const elf::Need& need) { return any_glob_matches(globs, need.name); });
}

bool is_extension(const loader::Disk& disk, const std::string& path) {
  const std::string_view name = base_name(path);
  if (!python::tag_of(name).empty() || contains(name, ".abi3")) {
    return true;
  }
  const elf::File* file = disk.elf_file(path);
  return file != nullptr && elf::exports(*file, fmt::format("PyInit_{}", name.substr(0, name.find('.'))));
}

std::string with_nearest(std::string message, std::string_view typed, const std::vector<std::string>& candidates) {
  const std::optional<std::string> near = nearest(typed, candidates);
  return near && near != typed ? fmt::format("{}; the nearest is `{}`", message, *near) : std::move(message);
}

}  // namespace symdoctor::target
