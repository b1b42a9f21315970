// The list of objects is walked from the front. Each one's needs are resolved in file order and appended, so the list
// is breadth first. A filtee is the exception: it goes just before its filter, and its needs are walked next.

#include <algorithm>
#include <unordered_set>

#include "stages.h"

namespace symdoctor::loader {
namespace {

using Kind = elf::Need::Kind;

void resolve_needs(LinkMap& map, ObjectId id) {
  // By index, because a request may move the objects.
  for (std::size_t i = 0; i < map.objects[id].links.needs.size(); ++i) {
    const elf::Need need = map.objects[id].links.needs[i];
    if (need.kind != Kind::needed && map.runtime.libc == Libc::musl) {
      continue;
    }
    const tl::expected<ObjectId, Fault> found = request(map, id, need.name, Purpose::need);
    map.objects[id].edges.push_back({std::string(need.name), found ? std::optional(*found) : std::nullopt, need.kind});
    if (!found && need.kind != Kind::auxiliary) {
      record(map, found.error());
    }
  }
}

}  // namespace

void map_needs(LinkMap& map) {
  std::vector<ObjectId>& scope = map.loads.back().scope;
  std::unordered_set<ObjectId> listed(scope.begin(), scope.end());
  std::unordered_set<ObjectId> walked;
  for (std::size_t at = 0; at < scope.size();) {
    const ObjectId id = scope[at];
    if (!walked.insert(id).second) {
      ++at;
      continue;
    }
    if (is_new(map, id)) {
      resolve_needs(map, id);
    }
    for (const Edge& edge : map.objects[id].edges) {
      if (edge.object && listed.insert(*edge.object).second) {
        scope.push_back(*edge.object);
      }
      if (edge.object && edge.kind != Kind::needed) {
        const auto filter = std::find(scope.begin(), scope.end(), id);
        if (const auto later = std::find(filter, scope.end(), *edge.object); later != scope.end()) {
          std::rotate(filter, later, later + 1);
        }
      }
    }
  }
}

}  // namespace symdoctor::loader
