// Suspicion is not proof, and many working machines have an untidy path. So these are notes: where an entry does break
// an import, the diagnosis of that import says so.

#include "env/conflicts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/loader/link_map.h"

namespace symdoctor::query {
namespace {

using python::Interpreter;

constexpr const char* k_variable = "LD_LIBRARY_PATH";

std::vector<std::string_view> entries_of(const System& system) {
  return split(value_of(system.launch.environment, k_variable), ":;");
}

// The loader expands $ORIGIN, $LIB and $PLATFORM for each program anew.
bool has_token(std::string_view entry) {
  return contains(entry, "$");
}

template <typename Predicate>
std::string entries_but(const System& system, Predicate goes) {
  std::vector<std::string_view> entries = entries_of(system);
  std::erase_if(entries, goes);
  return join({entries.begin(), entries.end()}, ":");
}

Fix setting(const std::string& variable, const std::string& value, std::string summary) {
  return environment_fix("drop-path-entry", std::move(summary),
                         {{variable, value.empty() ? std::nullopt : std::optional(value)}}, FixStatus::likely);
}

Finding note(Cause cause, std::string title, std::string explanation, Fix fix) {
  Finding finding = general_finding(cause, Severity::note, std::move(title), std::move(explanation));
  finding.fixes = {std::move(fix)};
  return finding;
}

void add_useless_entries(const System& system, std::vector<Finding>& findings) {
  const auto is_relative = [](std::string_view entry) { return !entry.starts_with('/') && !has_token(entry); };
  const auto is_absent = [&](std::string_view entry) {
    return entry.starts_with('/') && !has_token(entry) && !system.disk().is_folder(std::string(entry));
  };
  const std::vector<std::string_view> entries = entries_of(system);
  if (const std::string_view* entry = first_where(entries, is_relative)) {
    findings.push_back(note(Cause::fragile_path,
                            entry->empty() ? "LD_LIBRARY_PATH has an empty entry, which means the working directory"
                                           : fmt::format("LD_LIBRARY_PATH has the relative entry `{}`", *entry),
                            "What loads then depends on where a program is started. An empty entry comes from a colon "
                            "at either end, or two in a row.",
                            setting(k_variable, entries_but(system, is_relative), "keep only the absolute entries")));
  }
  std::vector<std::string> absent;
  for (const std::string_view entry : entries) {
    if (is_absent(entry)) {
      add_once(absent, entry);
    }
  }
  if (!absent.empty()) {
    findings.push_back(note(
        Cause::fragile_path, fmt::format("LD_LIBRARY_PATH names what is no folder here: `{}`", join(absent, "`, `")),
        "The loader passes over such an entry. It may be a typing error, or be there only in a job or a container.",
        {.id = "correct-entry",
         .summary = "correct the entry where it is set, unless it is meant for another machine"}));
  }
}

std::string name_and_version(const Copy& copy) {
  return std::string(trim(copy.plan->name + " " + std::string(value_of(copy.fields, "version"))));
}

// One row for each library of the folder that takes the place of the environment's own.
std::vector<Evidence> rivalries_in(const System& system, const std::string& folder, const std::vector<Copy>& copies) {
  const auto soname = [&](const Copy& copy) {
    const elf::File* file = system.disk().elf_file(copy.path);
    return file != nullptr ? file->soname : base_name(copy.path);
  };
  std::vector<Evidence> rows;
  for (const Copy& copy : copies) {
    if (copy.reach != k_variable || system.disk().real_path(std::string(dir_name(copy.path))) != folder) {
      continue;
    }
    const Copy* own = first_where(copies, [&](const Copy& other) {
      return other.plan == copy.plan && other.reach == "environment" && soname(other) == soname(copy) &&
             value_of(other.fields, "version") != value_of(copy.fields, "version");
    });
    if (own != nullptr) {
      rows.push_back({"on path", copy.path,
                      fmt::format("{}; the environment has {}", name_and_version(copy), name_and_version(*own))});
    }
  }
  return rows;
}

void add_rival_entries(const System& system, const Interpreter& python, const std::vector<Copy>& copies,
                       std::vector<Finding>& findings) {
  std::vector<std::string> seen;
  for (const std::string_view entry : entries_of(system)) {
    const std::string folder = system.disk().real_path(join_path(system.launch.cwd, entry));
    if (is_in(seen, folder)) {
      continue;
    }
    seen.push_back(folder);
    const std::string prefix(dir_name(folder));
    const bool is_foreign = system.disk().is_folder(join_path(prefix, "conda-meta")) &&
                            prefix != system.disk().real_path(python.prefix) &&
                            prefix != system.disk().real_path(python.base_prefix);
    const std::vector<Evidence> rows = rivalries_in(system, folder, copies);
    if (rows.empty() && !is_foreign) {
      continue;
    }
    findings.push_back(note(
        Cause::shadowed,
        fmt::format(
            fmt::runtime(is_foreign ? "`{}` on LD_LIBRARY_PATH belongs to another conda environment"
                                    : "`{}` on LD_LIBRARY_PATH has other versions of this environment's libraries"),
            entry),
        "LD_LIBRARY_PATH is searched before a library's RUNPATH, so a process can end up with parts of both.",
        setting(k_variable, inventory::library_path_without(system, folder), "take that entry off LD_LIBRARY_PATH")));
    findings.back().evidence = rows;
    findings.back().culprit.path = folder;
  }
}

void add_ignored_preloads(const System& system, const Interpreter* python, std::vector<Finding>& findings) {
  const std::vector<std::string_view> entries = fields(value_of(system.launch.environment, "LD_PRELOAD"), ": ");
  if (entries.empty()) {
    return;
  }
  loader::Launch launch = system.launch;
  launch.executable = python != nullptr ? python->executable : "";
  const loader::LinkMap map = loader::resolve(launch);
  for (const std::string_view entry : entries) {
    const auto is_it = [entry](const Miss& miss) { return miss.library == entry; };
    if (const Miss* miss = map.loads.empty() ? nullptr : first_where(map.loads.front().warnings, is_it)) {
      std::vector<std::string> others(entries.begin(), entries.end());
      std::erase(others, entry);
      findings.push_back(note(Cause::not_installed, fmt::format("`{}` in LD_PRELOAD cannot be loaded", entry),
                              "Every program that you start prints an error, and runs without it.",
                              setting("LD_PRELOAD", join(others, ":"), "take it out of LD_PRELOAD")));
      findings.back().severity = Severity::warning;
      findings.back().evidence = {{"loader", miss->message}};
    }
  }
}

}  // namespace

std::vector<Finding> suspect_variables(const System& system, const Interpreter* python,
                                       const std::vector<Copy>& copies) {
  std::vector<Finding> findings;
  if (python != nullptr) {
    add_rival_entries(system, *python, copies, findings);
  }
  add_useless_entries(system, findings);
  add_ignored_preloads(system, python, findings);
  return findings;
}

}  // namespace symdoctor::query
