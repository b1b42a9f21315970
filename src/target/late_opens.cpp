#include "late_opens.h"

#include <set>

#include <algorithm>

#include <utility>
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/python/imports.h"
#include "symdoctor/target/target.h"

namespace symdoctor::target {
namespace {

using loader::Open;

void add_pth_patches(loader::Launch& launch) {
  if (!python::is_interpreter_name(base_name(launch.executable))) {
    return;
  }
  // A patch writes its file anew, and several patches are the lines of one file.
  std::erase_if(launch.opens, [&](const Open& open) {
    return first_where(launch.patches, [&](const Patch& patch) { return patch.path == open.pth_file; }) != nullptr;
  });
  for (const Patch& patch : launch.patches) {
    if (patch.kind != Patch::Kind::open_at_start) {
      continue;
    }
    // Python reads the .pth files of a folder in the order of their names.
    const auto place = std::find_if(launch.opens.begin(), launch.opens.end(), [&](const Open& open) {
      return open.pth_file.empty() || base_name(open.pth_file) > base_name(patch.path);
    });
    launch.opens.insert(place, python::open_at_start({patch.path, patch.value, patch.is_global}));
  }
}

// Of several builds, the first that loads. Failing that, the one that comes furthest: it finds its libraries.
void settle_alternatives(loader::Launch& launch) {
  for (std::size_t at = 0; at < launch.opens.size(); ++at) {
    std::vector<std::string> names = std::exchange(launch.opens[at].alternatives, {});
    names.insert(names.begin(), names.empty() ? 0 : 1, launch.opens[at].name);
    int best = -1;
    for (std::size_t next = 0; next < names.size() && best < 2; ++next) {
      loader::Launch trial = launch;
      trial.opens.resize(at + 1);
      trial.opens.back().name = names[next];
      const loader::LinkMap map = loader::resolve(std::move(trial));
      const std::vector<loader::Fault>& faults = map.loads.back().faults;
      const int reach = faults.empty() ? 2 : faults.front().miss.kind == MissKind::library ? 0 : 1;
      launch.opens[at].name = reach > best ? names[next] : launch.opens[at].name;
      best = std::max(best, reach);
    }
  }
}

// Empty when the rule is about another library.
std::vector<std::string> names_opened(const rules::OpensRule& rule, std::string_view soname) {
  const std::optional<Captures> captures = glob_captures(rule.library, soname);
  if (!captures) {
    return {};
  }
  std::vector<std::string> names = rule.names;
  for (std::string& name : names) {
    for (const auto& [blank, value] : *captures) {
      name = replace_all(name, "{" + blank + "}", value);
    }
  }
  return names;
}

// Which parts are open by the time that one is wanted depends on the program. So each is tried alone, and only when the
// search finds no part that it needs is it taken that the library has opened the earlier ones.
std::vector<Open> late_opens(const rules::OpensRule& rule, std::string_view soname, const std::string& caller) {
  std::vector<Open> opens;
  std::vector<Open> earlier;
  for (const std::string& name : names_opened(rule, soname)) {
    Open open;
    open.name = name;
    open.caller = caller;
    open.on_failure = OnFailure::probe;
    open.reason = fmt::format("{}, when it is used", soname);
    earlier.push_back(open);

    open.on_failure = rule.on_failure;
    open.is_aside = true;
    open.fallback.assign(earlier.begin(), earlier.end() - 1);
    for (const Open& part : open.fallback) {
      open.triggers.push_back(part.name + ": cannot open shared object file");
    }
    opens.push_back(std::move(open));
  }
  return opens;
}

std::string_view soname_of(const elf::File* file, std::string_view path) {
  return file == nullptr || file->soname.empty() ? base_name(path) : file->soname;
}

}  // namespace

std::optional<Part> as_part(const System& system, const std::string& path) {
  const std::string_view name = soname_of(system.disk().elf_file(path), path);
  const std::string folder(dir_name(path));
  for (const rules::OpensRule& rule : system.rules.loading().opens) {
    if (rule.on_failure == OnFailure::probe || !any_glob_matches(rule.names, name)) {
      continue;
    }
    for (const files::Entry& entry : system.files().list_or_empty(folder)) {
      std::vector<Open> opens = late_opens(rule, entry.name, {});
      if (Open* open = first_where(opens, [&](const Open& each) { return each.name == name; })) {
        open->name = path;
        open->on_failure = OnFailure::fatal;
        open->is_aside = false;
        for (Open& earlier : open->fallback) {
          earlier.name = join_path(folder, earlier.name);
        }
        return Part{join_path(folder, entry.name), std::move(*open)};
      }
    }
  }
  return std::nullopt;
}

loader::LinkMap resolve(const rules::RuleSet& rules, const loader::Launch& launch, bool keep_bindings) {
  loader::Launch patched = launch;
  add_pth_patches(patched);
  settle_alternatives(patched);
  loader::LinkMap map = loader::resolve(std::move(patched), keep_bindings);
  std::set<std::string> seen;
  // The list grows as it is walked, since what is opened late may open more.
  for (loader::ObjectId id = 0; id < map.objects.size() && !map.is_stopped; ++id) {
    if (!map.objects[id].is_resident || map.objects[id].file == nullptr || !seen.insert(map.objects[id].path).second) {
      continue;
    }
    const std::string path = map.objects[id].path;
    const std::string_view soname = soname_of(map.objects[id].file, path);
    for (const rules::OpensRule& rule : rules.loading().opens) {
      for (const Open& open : late_opens(rule, soname, path)) {
        loader::open_in(map, open);
      }
    }
  }
  return map;
}

}  // namespace symdoctor::target
