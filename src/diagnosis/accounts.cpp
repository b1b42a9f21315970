#include "accounts.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <tuple>
#include <unordered_set>

#include "causes.h"
#include "clues.h"
#include "remedies.h"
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
#define SYMDOCTOR_ENTRY(id, name, turn) Entry{turn, id},
  std::array entries = {SYMDOCTOR_CAUSES(SYMDOCTOR_ENTRY, SYMDOCTOR_SKIP)};
#undef SYMDOCTOR_ENTRY
#undef SYMDOCTOR_SKIP
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.turn < b.turn; });
  return entries;
}();

// The loaded library that a rule expects to define this symbol.
std::optional<ObjectId> expected_provider(const Scene& scene, const Fault& fault,
                                          const std::vector<std::pair<ObjectId, std::string>>& scope) {
  for (const std::string& pattern : rules::expected_providers(scene.request.rules, fault.miss)) {
    for (const auto& [id, name] : scope) {
      if (id != fault.needer && glob_matches(pattern, name)) {
        return id;
      }
    }
  }
  return std::nullopt;
}

std::vector<Complaint> complaints_of(const Scene& scene) {
  std::vector<std::pair<ObjectId, std::string>> scope;
  for (const ObjectId id : loader::lookup_scope(scene.map, scene.load)) {
    scope.emplace_back(id, scene.name(id));
  }
  // Asking the rules about each of a hundred thousand names would take seconds, and tell nothing more.
  constexpr std::size_t k_most_asked = 2000;
  std::size_t asked = 0;
  std::vector<Complaint> complaints;
  std::map<std::tuple<MissKind, std::string_view, std::optional<ObjectId>, std::optional<ObjectId>>, std::size_t>
      places;
  for (const Fault& fault : scene.load.faults) {
    if (fault.is_fallout) {
      continue;
    }
    const MissKind kind = fault.miss.kind;
    const bool is_unversioned = kind == MissKind::symbol && !fault.provider;
    const std::optional<ObjectId> expected =
        is_unversioned && ++asked <= k_most_asked ? expected_provider(scene, fault, scope) : fault.provider;
    const bool is_by_needer = is_unversioned || (kind == MissKind::other && !fault.provider);
    const std::string_view name =
        kind == MissKind::library || kind == MissKind::bad_file ? fault.miss.library : std::string_view();
    const auto [place, is_new] =
        places.try_emplace({kind, name, expected, is_by_needer ? fault.needer : std::nullopt}, complaints.size());
    if (is_new) {
      complaints.push_back(
          {.kind = kind, .needer = fault.needer.value_or(0), .provider = fault.provider, .expected = expected});
    }
    complaints[place->second].faults.push_back(&fault);
  }
  return complaints;
}

// What holds whichever cause found the provider wanting.
void add_common_clues(const Scene& scene, Account& account) {
  const ObjectId needer = account.faults.front()->needer.value_or(0);
  if (!account.provider || account.cause == Cause::shadowed || account.cause == Cause::loaded_first) {
    return;
  }
  if (const std::optional<std::string> copy = better_copy(scene, *account.provider, account.faults)) {
    account.evidence.push_back(
        file_row(scene, "elsewhere", *copy, {"on no search path", verdict_on(true, account.faults)}));
    append(account.trials, ways_to_reach(scene, account.faults, *copy));
  }
  if (const std::optional<Breach> breach = breach_among(scene, needer, {*account.provider})) {
    account.evidence.push_back(breach_row(*breach));
    const std::vector<Fix> fixes = ways_to_meet(scene, breach->requirer, breach->requirement);
    account.fallbacks.insert(account.fallbacks.begin(), fixes.begin(), fixes.end());
  }
}

// A file that was built against another release misses some names that changed and some that are gone.
bool follows_from(const Account& vague, const Account& sharp) {
  const bool is_sharp =
      sharp.cause == Cause::signature_changed || sharp.cause == Cause::string_abi || sharp.cause == Cause::wrong_libc;
  const bool is_vague = vague.cause == Cause::unexplained ||
                        (vague.cause == Cause::provider_lacks_it && vague.provider == sharp.provider);
  return is_sharp && is_vague && vague.faults.front()->needer == sharp.faults.front()->needer;
}

void fold_consequences(std::vector<Account>& accounts) {
  for (Account& vague : accounts) {
    if (Account* sharp = first_where(
            accounts, [&](const Account& one) { return !one.faults.empty() && follows_from(vague, one); })) {
      append(sharp->faults, std::exchange(vague.faults, {}));
    }
  }
  std::erase_if(accounts, [](const Account& account) { return account.faults.empty(); });
}

// Each complaint takes a pass over all objects, and so does each trial of a fix.
std::size_t most_complaints(const Scene& scene) {
  constexpr std::size_t k_most = 200;
  constexpr std::size_t k_least = 10;
  constexpr std::size_t k_passes_times_objects = 100'000;
  return std::clamp(k_passes_times_objects / (scene.map.objects.size() + 1), k_least, k_most);
}

Account unexamined(std::span<const Complaint> complaints) {
  Account account{.cause = Cause::unexplained,
                  .explanation =
                      "So much is missing that only the first faults were traced to a cause. Fix those, and "
                      "run symdoctor again."};
  for (const Complaint& complaint : complaints) {
    append(account.faults, complaint.faults);
  }
  account.title = fmt::format("{} more faults were not examined", account.faults.size());
  return account;
}

}  // namespace

std::vector<Account> account_for(const Scene& scene) {
  // Past this many accounts from one cause, the rest of a complaint goes to the causes after it.
  constexpr int k_most_rounds = 8;
  std::vector<Account> accounts;
  std::vector<Complaint> complaints = complaints_of(scene);
  const std::size_t examined = std::min(complaints.size(), most_complaints(scene));
  for (Complaint& complaint : std::span(complaints).first(examined)) {
    for (const auto& [turn, explain] : k_explainers) {
      for (int round = 0; !complaint.faults.empty() && round < k_most_rounds; ++round) {
        complaint.needer = complaint.first().needer.value_or(0);
        std::optional<Account> account = explain(scene, complaint);
        if (!account) {
          break;
        }
        const std::unordered_set<const Fault*> claimed(account->faults.begin(), account->faults.end());
        std::erase_if(complaint.faults, [&claimed](const Fault* fault) { return claimed.contains(fault); });
        add_common_clues(scene, *account);
        accounts.push_back(std::move(*account));
      }
    }
    if (!complaint.faults.empty()) {
      append(accounts.back().faults, complaint.faults);
    }
  }
  fold_consequences(accounts);
  if (examined < complaints.size()) {
    accounts.push_back(unexamined(std::span(complaints).subspan(examined)));
  }
  return accounts;
}

}  // namespace symdoctor::diagnosis
