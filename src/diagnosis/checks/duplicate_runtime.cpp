// The loader keeps one file for each name. Two runtimes with different names, or one opened by two paths, both load.

#include <algorithm>
#include <map>

#include "checks.h"
#include "fixes/fixes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/rules/tables.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// conda's solver chose these together, as it does libgomp beside MKL's libiomp5.
bool is_stock(const LoadContext& context, const std::vector<ObjectId>& copies) {
  const std::optional<Package> first = context.package(copies.front());
  return first && std::all_of(copies.begin(), copies.end(), [&](ObjectId id) {
           const std::optional<Package> package = context.package(id);
           return package && package->manager == Manager::conda && package->place == first->place;
         });
}

Problem duplicate(const LoadContext& context, const std::string& runtime, const std::vector<ObjectId>& copies) {
  Problem problem{.cause = Cause::duplicate_runtime,

                  .explanation =
                      "Each copy keeps a state of its own, and a call may bind to either. That often works, and can "
                      "end in a crash, a hang or slow code.",
                  .culprit = context.owned(context.path(copies.back())),
                  .always = {advice("one-runtime", fmt::format("use builds that share one copy of {}", runtime))},
                  .severity = Severity::warning};
  std::vector<std::string> names;
  for (const ObjectId id : copies) {
    const loader::Object& object = context.object(id);
    const bool is_needed = context.map.loads[object.load].object != id && !object.is_preload;
    const ObjectId user = is_needed ? object.requester.value_or(id) : id;
    names.push_back(context.name(id));
    problem.evidence.push_back(loaded_row(context, id, is_needed ? "for " + context.name(user) : ""));
    if (first_where(problem.objects, [&](const OwnedFile& file) { return file.path == context.path(user); }) ==
        nullptr) {
      problem.objects.push_back(context.owned(context.path(user)));
    }
  }
  problem.title = fmt::format("one process loads {} copies of {}: `{}`", copies.size(), runtime, join(names, "`, `"));
  return problem;
}

}  // namespace

std::vector<Problem> duplicate_runtime(const LoadContext& context) {
  if (context.map.is_stopped) {
    return {};
  }
  std::map<std::string, std::vector<ObjectId>> runtimes;
  for (const auto& [file, id] : context.map.by_file) {
    const std::string_view folder = base_name(dir_name(context.object(id).path));
    const bool is_a_wheels_own = folder.ends_with(".libs") && folder != ".libs";
    if (const std::optional<std::string> runtime = rules::runtime_of(context.system.rules, context.name(id));
        runtime && !is_a_wheels_own) {
      runtimes[*runtime].push_back(id);
    }
  }
  std::vector<Problem> problems;
  for (auto& [runtime, copies] : runtimes) {
    // The order of loading depends on that of the imports, and is no part of the cause.
    std::sort(copies.begin(), copies.end(), [&](ObjectId a, ObjectId b) {
      return std::pair(context.name(a), context.path(a)) < std::pair(context.name(b), context.path(b));
    });
    if (copies.size() > 1 && !is_stock(context, copies)) {
      problems.push_back(duplicate(context, runtime, copies));
    }
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
