#include "summary.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"

namespace symdoctor::diagnosis {
namespace {

using namespace std::string_view_literals;
using loader::LinkMap;
using loader::ObjectId;

// Each file once, though asides and retries may have mapped it more often. What a failed probe mapped is left out.
std::vector<ObjectId> listed_objects(const LinkMap& map) {
  std::vector<ObjectId> listed;
  std::set<const elf::File*> seen;
  for (const ObjectId id : map.order) {
    const loader::Object& object = map.objects[id];
    const loader::Load& load = map.loads[object.load];
    if (!object.path.empty() && (!load.has_failed || load.open.on_failure != OnFailure::probe) &&
        seen.insert(object.file).second) {
      listed.push_back(id);
    }
  }
  return listed;
}

ObjectSummary summarize_object(const System& system, const LinkMap& map, ObjectId id) {
  const loader::Object& object = map.objects[id];
  return {.path = object.path,
          .file = system.owned(join_path(map.launch->cwd, object.path)),
          .soname = std::string(object.file->soname),
          .found_by = loader::found_by(map, id),
          .needed_by = object.requester ? loader::real_path(map, *object.requester) : ""};
}

std::vector<BindingSummary> summarize_bindings(const LinkMap& map) {
  std::vector<std::string> paths(map.objects.size());
  for (ObjectId id = 0; id < paths.size(); ++id) {
    paths[id] = loader::real_path(map, id);
  }
  std::vector<BindingSummary> bindings;
  bindings.reserve(map.bindings.size());
  for (const loader::Binding& binding : map.bindings) {
    bindings.push_back({paths[binding.object], std::string(binding.symbol), std::string(binding.version),
                        binding.provider ? paths[*binding.provider] : ""});
  }
  sort_unique(bindings);
  return bindings;
}

}  // namespace

TargetReport summarize(const System& system, const target::LaunchPlan& target, const LinkMap& map,
                       const Detail& detail) {
  const std::vector<ObjectId> listed = listed_objects(map);
  const std::string& program = target.launch.executable;
  const bool is_the_program = !program.empty() && system.disk().real_path(join_path(target.launch.cwd, program)) ==
                                                      system.disk().real_path(target.path);
  TargetReport report{.path = target.path,
                      .module = target.module,
                      .host = is_the_program ? "" : program,
                      .object_count = listed.size()};
  if (detail.objects) {
    report.objects.emplace(listed.size());
    std::transform(listed.begin(), listed.end(), report.objects->begin(),
                   [&](ObjectId id) { return summarize_object(system, map, id); });
  }
  if (detail.bindings) {
    report.bindings = summarize_bindings(map);
  }
  return report;
}

LaunchSummary summarize_launch(const System& system, const python::Interpreter* python) {
  constexpr std::array k_bearing = {"LD_LIBRARY_PATH"sv, "LD_PRELOAD"sv,  "LD_BIND_NOW"sv,  "LD_DYNAMIC_WEAK"sv,
                                    "GLIBC_TUNABLES"sv,  "PYTHONPATH"sv,  "PYTHONHOME"sv,   "PYTHONNOUSERSITE"sv,
                                    "PYTHONUSERBASE"sv,  "VIRTUAL_ENV"sv, "CONDA_PREFIX"sv, "LOADEDMODULES"sv};
  LaunchSummary summary{.python = python != nullptr ? python->executable : "",
                        .cwd = system.launch.cwd,
                        .root = system.root,
                        .environment = system.launch.environment,
                        .supposed = system.supposed};
  std::erase_if(summary.environment, [&](const auto& variable) { return !is_in(k_bearing, variable.first); });
  return summary;
}

}  // namespace symdoctor::diagnosis
