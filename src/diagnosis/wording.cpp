#include "wording.h"

#include <set>

#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/names/parts.h"

namespace symdoctor::diagnosis {
namespace {

std::size_t distinct_misses(const Faults& faults) {
  std::set<std::string_view> names;
  for (const Fault* fault : faults) {
    names.insert(fault->miss.kind == MissKind::symbol ? fault->miss.symbol : fault->miss.version);
  }
  return names.size();
}

}  // namespace

std::string how_found(const LoadContext& context, ObjectId id) {
  switch (loader::found_by(context.map, id)) {
    case FoundBy::program:
      return "the program";
    case FoundBy::interpreter:
      return "the loader";
    case FoundBy::preload:
      return "preloaded";
    case FoundBy::open:
      return "opened by its path";
    default:
      return "found through " + loader::describe(context.map, context.object(id).place);
  }
}

std::string what_is_missed(const Faults& faults) {
  const Miss& first = faults.front()->miss;
  const std::size_t others = distinct_misses(faults) - 1;
  if (first.kind == MissKind::version) {
    return fmt::format("version `{}`{}", first.version, others == 0 ? "" : fmt::format(" and {} more", others));
  }
  return fmt::format("`{}`{}", names::short_name(first.symbol),
                     others == 0 ? "" : " and " + count_of(others, "more symbol"));
}

std::string known_as(const LoadContext& context, ObjectId id) {
  const std::optional<Package> package = context.package(id);
  return fmt::format("`{}`", package ? package->name : context.name(id));
}

std::string titled(const LoadContext& context, ObjectId id) {
  const std::optional<Package> package = context.package(id);
  return package && !package->place.empty() ? name_and_version(*package) : "`" + context.name(id) + "`";
}

Evidence file_row(const LoadContext& context, std::string label, const std::string& path,
                  std::vector<std::string> remarks) {
  const OwnedFile file = context.owned(path);
  if (file.package) {
    remarks.insert(remarks.begin(), describe(*file.package));
  }
  std::erase(remarks, "");
  return {std::move(label), file.path, join(remarks, "; ")};
}

Evidence loaded_row(const LoadContext& context, ObjectId id, std::string remark) {
  return file_row(context, "loaded", context.path(id), {how_found(context, id), std::move(remark)});
}

std::string verdict_on(bool has_them, const Faults& faults) {
  const std::size_t count = distinct_misses(faults);
  return fmt::format("{} {}", has_them ? "has" : "lacks",
                     count == 1   ? "it"
                     : count == 2 ? "both"
                                  : fmt::format("all {}", count));
}

}  // namespace symdoctor::diagnosis
