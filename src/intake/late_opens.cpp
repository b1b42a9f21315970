#include "late_opens.h"

#include <set>

#include "symdoctor/base/glob.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/intake/target.h"
#include "symdoctor/python/imports.h"

namespace symdoctor::intake {
namespace {

using loader::Open;

void add_pth_patches(loader::Launch& launch) {
  if (!python::is_interpreter_name(base_name(launch.executable))) {
    return;
  }
  auto place = launch.opens.begin();
  for (const Patch& patch : launch.patches) {
    if (patch.kind == Patch::Kind::open_at_start) {
      place = launch.opens.insert(place, python::open_at_start({patch.path, patch.value, true})) + 1;
    }
  }
}

// Which parts are open by the time that one is wanted depends on the program. So each is tried alone, and only when the
// search finds no part that it needs is it taken that the library has opened the earlier ones.
std::vector<Open> late_opens(const rules::OpensRule& rule, const loader::Object& caller) {
  const std::string_view soname = caller.file->soname.empty() ? base_name(caller.path) : caller.file->soname;
  std::vector<Open> opens;
  std::vector<Open> earlier;
  for (const std::string& name : names_opened(rule, soname)) {
    Open open;
    open.name = name;
    open.caller = caller.path;
    open.stake = loader::Stake::probe;
    open.reason = fmt::format("{}, when it is used", soname);
    earlier.push_back(open);

    open.stake = python::stake_of(rule.on_failure);
    open.is_aside = true;
    open.fallback.assign(earlier.begin(), earlier.end() - 1);
    for (const Open& part : open.fallback) {
      open.triggers.push_back(part.name + ": cannot open shared object file");
    }
    opens.push_back(std::move(open));
  }
  return opens;
}

}  // namespace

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

loader::LinkMap resolve(const rules::RuleSet& rules, const loader::Launch& launch, bool keep_bindings) {
  loader::Launch patched = launch;
  add_pth_patches(patched);
  loader::LinkMap map = loader::resolve(std::move(patched), keep_bindings);
  std::set<std::string> seen;
  // The list grows as it is walked, since what is opened late may open more.
  for (loader::ObjectId id = 0; id < map.objects.size() && !map.is_stopped; ++id) {
    if (!map.objects[id].is_resident || map.objects[id].file == nullptr || !seen.insert(map.objects[id].path).second) {
      continue;
    }
    for (const rules::OpensRule& rule : rules.loading().opens) {
      for (const Open& open : late_opens(rule, map.objects[id])) {
        loader::open_in(map, open);
      }
    }
  }
  return map;
}

}  // namespace symdoctor::intake
