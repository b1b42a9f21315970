#include "lookups.h"

#include <algorithm>
#include <unordered_set>

#include "substitutes.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/version.h"

namespace symdoctor::diagnosis {
namespace {

// The name by which the needer, or failing that the library's first requester, asks for it.
std::optional<std::pair<ObjectId, std::string>> asked_as(const LoadContext& context, ObjectId needer,
                                                         ObjectId library) {
  for (const std::optional<ObjectId> asker : {std::optional(needer), context.object(library).requester}) {
    const auto leads_there = [library](const loader::Edge& edge) { return edge.object == library; };
    if (const loader::Edge* edge = asker ? first_where(context.object(*asker).edges, leads_there) : nullptr) {
      return std::pair(*asker, edge->name);
    }
  }
  return std::nullopt;
}

std::optional<ShadowedCopy> shadowed_copy_of(const LoadContext& context, const FaultGroup& group, ObjectId loaded) {
  const auto asked = asked_as(context, group.needer, loaded);
  if (!asked || loaded == loader::k_interpreter) {
    return std::nullopt;
  }
  const std::vector<loader::Attempt> attempts =
      loader::trace_search(context.map, asked->first, asked->second, loader::Trace::files);
  for (const loader::Attempt& attempt : attempts) {
    if (attempt.file == nullptr || attempt.file == context.object(loaded).file) {
      continue;
    }
    Faults cured = context.cured_by(*attempt.file, group.faults);
    // A copy that cures some of what a named library lacks is only less old.
    if (!cured.empty() && (!group.provider || cured.size() == group.faults.size()) &&
        may_stand_in(context, asked->first, join_path(context.map.launch->cwd, attempt.path))) {
      return ShadowedCopy{loaded, attempt, &attempt == loader::deciding_attempt(attempts), std::move(cured)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<ObjectId> suspects(const LoadContext& context, const FaultGroup& group) {
  if (group.provider) {
    return {*group.provider};
  }
  std::vector<ObjectId> found;
  if (group.expected) {
    found.push_back(*group.expected);
  }
  append(found, context.direct_needs(group.needer));
  append(found, loader::lookup_scope(context.map, context.load));
  std::unordered_set<ObjectId> seen = {group.needer};
  std::erase_if(found, [&](ObjectId id) { return !seen.insert(id).second || context.object(id).path.empty(); });
  return found;
}

std::optional<ShadowedCopy> find_shadowed_copy(const LoadContext& context, const FaultGroup& group) {
  if (!group.is_about_contents()) {
    return std::nullopt;
  }
  for (const ObjectId loaded : suspects(context, group)) {
    if (std::optional<ShadowedCopy> hidden = shadowed_copy_of(context, group, loaded)) {
      return hidden;
    }
  }
  return std::nullopt;
}

std::optional<std::string> better_copy(const LoadContext& context, ObjectId loaded, const Faults& faults) {
  for (const std::string& copy : context.copies_of(context.name(loaded), faults.front()->needer.value_or(0))) {
    const elf::File& file = *context.disk().elf_file(copy);
    const auto is_cured = [&](const Fault* fault) { return context.cures(file, *fault); };
    if (&file != context.object(loaded).file && std::all_of(faults.begin(), faults.end(), is_cured)) {
      return copy;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
