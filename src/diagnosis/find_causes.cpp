#include "find_causes.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <tuple>
#include <unordered_set>

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/glob.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/rules/advice.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// In the order of their turns: the first to claim a fault has it. The last claims whatever is left.
constexpr std::array k_explainers = [] {
  struct Entry {
    int turn;
    Explainer* explain;
  };
#define SYMDOCTOR_SKIP(id, name)
#define SYMDOCTOR_ENTRY(id, name, turn, ...) Entry{turn, id},
  std::array entries = {SYMDOCTOR_CAUSES(SYMDOCTOR_ENTRY, SYMDOCTOR_SKIP)};
#undef SYMDOCTOR_ENTRY
#undef SYMDOCTOR_SKIP
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.turn < b.turn; });
  return entries;
}();

// The loaded library that a rule expects to define this symbol.
std::optional<ObjectId> expected_provider(const LoadContext& context, const Fault& fault,
                                          const std::vector<std::pair<ObjectId, std::string>>& scope) {
  for (const std::string& pattern : rules::expected_providers(context.system.rules, fault.miss)) {
    for (const auto& [id, name] : scope) {
      if (id != fault.needer && glob_matches(pattern, name)) {
        return id;
      }
    }
  }
  return std::nullopt;
}

std::vector<FaultGroup> fault_groups_of(const LoadContext& context) {
  std::vector<std::pair<ObjectId, std::string>> scope;
  for (const ObjectId id : loader::lookup_scope(context.map, context.load)) {
    scope.emplace_back(id, context.name(id));
  }
  // Asking the rules about each of a hundred thousand names would take seconds, and tell nothing more.
  constexpr std::size_t k_most_asked = 2000;
  std::size_t asked = 0;
  std::vector<FaultGroup> groups;
  std::map<std::tuple<MissKind, std::string_view, std::optional<ObjectId>, std::optional<ObjectId>>, std::size_t>
      places;
  for (const Fault& fault : context.load.faults) {
    if (fault.is_fallout) {
      continue;
    }
    const MissKind kind = fault.miss.kind;
    const bool is_unversioned = kind == MissKind::symbol && !fault.provider;
    const std::optional<ObjectId> expected =
        is_unversioned && ++asked <= k_most_asked ? expected_provider(context, fault, scope) : fault.provider;
    const bool is_by_needer = is_unversioned || (kind == MissKind::other && !fault.provider);
    const std::string_view name =
        kind == MissKind::library || kind == MissKind::bad_file ? fault.miss.library : std::string_view();
    const auto [place, is_new] =
        places.try_emplace({kind, name, expected, is_by_needer ? fault.needer : std::nullopt}, groups.size());
    if (is_new) {
      groups.push_back(
          {.kind = kind, .needer = fault.needer.value_or(0), .provider = fault.provider, .expected = expected});
    }
    groups[place->second].faults.push_back(&fault);
  }
  return groups;
}

// What holds whichever cause found the provider wanting.
void add_common_clues(const LoadContext& context, Problem& problem) {
  if (!problem.provider || problem.cause == Cause::shadowed || problem.cause == Cause::loaded_first) {
    return;
  }
  if (const std::optional<std::string> copy = better_copy(context, *problem.provider, problem.faults)) {
    problem.evidence.push_back(
        file_row(context, "elsewhere", *copy, {"on no search path", verdict_on(true, problem.faults)}));
    append(problem.trials, ways_to_reach(context, problem.faults, *copy));
  }
}

// A file that was built against another release misses some names that changed and some that are gone.
bool follows_from(const Problem& general, const Problem& specific) {
  const bool is_specific = specific.cause == Cause::signature_changed || specific.cause == Cause::string_abi ||
                           specific.cause == Cause::wrong_libc;
  const bool is_general = general.cause == Cause::unexplained ||
                          (general.cause == Cause::provider_lacks_it && general.provider == specific.provider);
  return is_specific && is_general && general.faults.front()->needer == specific.faults.front()->needer;
}

void merge_consequences(std::vector<Problem>& problems) {
  for (Problem& general : problems) {
    if (Problem* specific = first_where(
            problems, [&](const Problem& one) { return !one.faults.empty() && follows_from(general, one); })) {
      append(specific->faults, std::exchange(general.faults, {}));
    }
  }
  std::erase_if(problems, [](const Problem& problem) { return problem.faults.empty(); });
}

// Each group takes a pass over all objects, and so does each trial of a fix.
std::size_t most_fault_groups(const LoadContext& context) {
  constexpr std::size_t k_most = 200;
  constexpr std::size_t k_least = 10;
  constexpr std::size_t k_passes_times_objects = 100'000;
  return std::clamp(k_passes_times_objects / (context.map.objects.size() + 1), k_least, k_most);
}

Problem unexamined(std::span<const FaultGroup> groups) {
  Problem problem{.cause = Cause::unexplained,
                  .explanation =
                      "So much is missing that only the first faults were traced to a cause. Fix those, and "
                      "run symdoctor again."};
  for (const FaultGroup& group : groups) {
    append(problem.faults, group.faults);
  }
  problem.title = fmt::format("{} more faults were not examined", problem.faults.size());
  return problem;
}

}  // namespace

std::vector<Problem> find_causes(const LoadContext& context) {
  // Past this many problems from one cause, the rest of a group goes to the causes after it.
  constexpr int k_most_rounds = 8;
  std::vector<Problem> problems;
  std::vector<FaultGroup> groups = fault_groups_of(context);
  const std::size_t examined = std::min(groups.size(), most_fault_groups(context));
  for (FaultGroup& group : std::span(groups).first(examined)) {
    for (const auto& [turn, explain] : k_explainers) {
      for (int round = 0; !group.faults.empty() && round < k_most_rounds; ++round) {
        group.needer = group.first().needer.value_or(0);
        std::optional<Problem> problem = explain(context, group);
        if (!problem) {
          break;
        }
        const std::unordered_set<const Fault*> claimed(problem->faults.begin(), problem->faults.end());
        std::erase_if(group.faults, [&claimed](const Fault* fault) { return claimed.contains(fault); });
        add_common_clues(context, *problem);
        problems.push_back(std::move(*problem));
      }
    }
    if (!group.faults.empty()) {
      append(problems.back().faults, group.faults);
    }
  }
  merge_consequences(problems);
  if (examined < groups.size()) {
    problems.push_back(unexamined(std::span(groups).subspan(examined)));
  }
  return problems;
}

}  // namespace symdoctor::diagnosis
