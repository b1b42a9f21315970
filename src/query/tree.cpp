#include "symdoctor/query/tree.h"

#include <deque>
#include <set>
#include <utility>

#include "symdoctor/base/path.h"
#include "symdoctor/diagnosis/diagnose.h"
#include "symdoctor/loader/search.h"

namespace symdoctor::query {
namespace {

using loader::Attempt;
using loader::ObjectId;
using loader::Outcome;

std::string outcome_of(const loader::LinkMap& map, const Attempt& attempt) {
  switch (attempt.outcome) {
    case Outcome::usable:
      return "usable";
    case Outcome::no_folder:
      return attempt.place.source == FoundBy::cache ? "not listed" : "no such directory";
    case Outcome::absent:
      return map.launch->disk->files().read_link(join_path(map.launch->cwd, attempt.path)) ? "a dangling symlink"
                                                                                           : "no such file";
    case Outcome::skipped:
    case Outcome::other_class:
      return "passed over: " + attempt.reason;
    case Outcome::ends_list:
      return attempt.reason + "; the rest of this list is dropped";
    case Outcome::refused:
      break;
  }
  const std::string what = attempt.image != nullptr ? "it is " + elf::identify(attempt.image->contents.bytes) : "";
  return fmt::format("ends the search: {}{}{}", attempt.reason, attempt.reason.empty() || what.empty() ? "" : "; ",
                     what);
}

class Gardener {
 public:
  Gardener(const loader::LinkMap& map, TreeOptions options) : m_map(map), m_options(options) {
    for (const loader::Binding& binding : map.bindings) {
      m_uses.emplace(binding.object, binding.provider);
    }
  }

  std::vector<Node> grow() {
    std::vector<Node> roots;
    for (const loader::Load& load : m_map.loads) {
      const bool is_start = &load == &m_map.loads.front();
      const bool is_idle =
          load.open.on_failure == OnFailure::probe ? load.has_failed : load.open.is_aside && load.faults.empty();
      if ((is_start && load.open.name.empty()) || (is_idle && !m_options.is_whole)) {
        continue;
      }
      const std::optional<ObjectId> caller = is_start      ? std::nullopt
                                             : load.object ? m_map.objects[*load.object].requester
                                                           : load.faults.front().needer;
      roots.push_back(node_for(std::string(base_name(load.open.name)), load.open.name, caller, load.object, 0));
      roots.back().reason = load.open.reason;
      // A chain that is too deep to indent goes on as a tree of its own.
      for (; !m_overflow.empty(); m_overflow.pop_front()) {
        roots.push_back(
            node_for(loader::usual_name(m_map, m_overflow.front()), "", std::nullopt, m_overflow.front(), 0));
      }
    }
    return roots;
  }

 private:
  static constexpr int k_deepest = 64;

  Node node_for(std::string name, const std::string& request, std::optional<ObjectId> asker, std::optional<ObjectId> id,
                int depth) {
    Node node{.name = std::move(name)};
    if (asker && (!id || m_options.is_whole)) {
      add_looks(node, *asker, request, id);
    }
    if (!id) {
      return node;
    }
    const loader::Object& object = m_map.objects[*id];
    node.path = object.path;
    node.real_path = loader::real_path(m_map, *id);
    node.found_by = loader::found_by(m_map, *id);
    const bool is_searched = node.found_by > FoundBy::path;
    node.found_through = is_searched ? loader::describe(m_map, object.place) : std::string(name_of(*node.found_by));
    const bool is_first_asker = depth == 0 || !object.requester || object.requester == asker;
    if (is_first_asker && depth == k_deepest) {
      m_overflow.push_back(*id);
    }
    node.is_repeated = !is_first_asker || depth == k_deepest || !m_shown.insert(*id).second;
    if (!node.is_repeated) {
      add_needs(node, *id, depth);
    }
    return node;
  }

  void add_needs(Node& node, ObjectId id, int depth) {
    for (ObjectId other = 0; id == 0 && other < m_map.objects.size(); ++other) {
      if (m_map.objects[other].is_preload) {
        node.needs.push_back(
            node_for(loader::usual_name(m_map, other), m_map.objects[other].path, id, other, depth + 1));
      }
    }
    for (const loader::Edge& edge : m_map.objects[id].edges) {
      node.needs.push_back(node_for(edge.name, edge.name, id, edge.object, depth + 1));
      node.needs.back().is_unused = m_options.finds_unused && edge.object && !m_uses.contains({id, edge.object});
    }
  }

  void add_looks(Node& node, ObjectId asker, const std::string& request, std::optional<ObjectId> winner) const {
    const std::vector<Attempt> attempts = loader::trace_search(m_map, asker, request);
    const Attempt* decided = loader::deciding_attempt(attempts);
    std::set<const loader::ParsedFile*> seen;
    for (const Attempt& attempt : attempts) {
      const Look look{attempt.path.empty() ? attempt.place.entry : attempt.path, loader::describe(m_map, attempt.place),
                      outcome_of(m_map, attempt)};
      if (!winner && (decided == nullptr || &attempt <= decided)) {
        node.tried.push_back(look);
      } else if (attempt.image != nullptr && seen.insert(attempt.image).second &&
                 (!winner || attempt.file != m_map.objects[*winner].file)) {
        node.lost.push_back(look);
      }
    }
  }

  const loader::LinkMap& m_map;
  TreeOptions m_options;
  std::set<std::pair<ObjectId, std::optional<ObjectId>>> m_uses;
  std::set<ObjectId> m_shown;
  std::deque<ObjectId> m_overflow;
};

}  // namespace

Forest grow_trees(const System& system, const std::vector<target::LaunchPlan>& targets, TreeOptions options) {
  Forest forest{.report = diagnosis::diagnose(system, targets, {.objects = options.lists_objects})};
  for (const target::LaunchPlan& target : targets) {
    const loader::LinkMap map = target::resolve(system.rules, target.launch, options.finds_unused);
    forest.trees.push_back(Gardener(map, options).grow());
  }
  return forest;
}

}  // namespace symdoctor::query
