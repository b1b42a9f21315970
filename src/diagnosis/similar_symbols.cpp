#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "lookups.h"
#include "symdoctor/base/parallel.h"

namespace symdoctor::diagnosis {
namespace {

bool is_closer(const names::NearMiss& a, const names::NearMiss& b) {
  return std::tie(a.difference, a.distance) < std::tie(b.difference, b.distance);
}

std::vector<SimilarSymbol> search_for_twins(const LoadContext& context, const FaultGroup& group) {
  std::vector<std::string> needed(group.faults.size());
  std::transform(group.faults.begin(), group.faults.end(), needed.begin(),
                 [](const Fault* fault) { return fault->miss.symbol; });
  const names::NearMisses near_misses(needed);
  std::vector<SimilarSymbol> best(needed.size());
  std::size_t found = 0;
  const std::size_t direct = context.object(group.needer).edges.size() + 1;
  std::vector<ObjectId> holders = suspects(context, group);
  // When no name matches, the linker's --as-needed drops the very library that was meant. So look outside the scope
  // too.
  const std::unordered_set<ObjectId> in_scope(holders.begin(), holders.end());
  for (ObjectId id = 1; id < context.map.objects.size() && !group.provider; ++id) {
    if (context.object(id).is_resident && id != group.needer && !in_scope.contains(id)) {
      holders.push_back(id);
    }
  }
  const auto may_be_near = [&near_misses](Bytes text) {
    return near_misses.may_be_near(
        text.substr(0, text.starts_with("_Z") ? elf::Symbols::k_longest_name : text.find('\0')));
  };
  // The likeliest holders come first, so the others are read only while a name has no twin.
  constexpr std::size_t k_at_once = 16;
  for (std::size_t i = 0; i < holders.size() && (i < direct || found < needed.size());) {
    std::vector<std::vector<SimilarSymbol>> twins(std::min(i < direct ? direct : k_at_once, holders.size() - i));
    parallel_for(twins.size(), [&](std::size_t at) {
      for (const elf::Symbol& symbol : elf::exported_symbols(*context.object(holders[i + at]).file, may_be_near)) {
        for (const names::NearMiss& near_miss : near_misses.against(symbol.name)) {
          twins[at].push_back({group.faults[near_miss.needed], holders[i + at], symbol.name, near_miss});
        }
      }
    });
    for (auto some = twins.begin(); some != twins.end() && (i < direct || found < needed.size()); ++some, ++i) {
      for (const SimilarSymbol& twin : *some) {
        SimilarSymbol& known = best[twin.near_miss.needed];
        found += known.fault == nullptr ? 1 : 0;
        known = known.fault == nullptr || is_closer(twin.near_miss, known.near_miss) ? twin : known;
      }
    }
  }
  std::erase_if(best, [](const SimilarSymbol& twin) { return twin.fault == nullptr; });
  return best;
}

}  // namespace

std::vector<SimilarSymbol> similar_symbols(const LoadContext& context, const FaultGroup& group) {
  if (group.kind != MissKind::symbol) {
    return {};
  }
  if (!group.similar) {
    group.similar = search_for_twins(context, group);
  }
  const std::unordered_set<const Fault*> open(group.faults.begin(), group.faults.end());
  std::vector<SimilarSymbol> similar = *group.similar;
  std::erase_if(similar, [&open](const SimilarSymbol& twin) { return !open.contains(twin.fault); });
  return similar;
}

std::vector<Evidence> contrast_rows(const SimilarSymbol& twin) {
  const auto [needed, offered] = names::contrast(twin.fault->miss.symbol, twin.name);
  return {{"needs", needed.text, "", needed.mark_start, needed.mark_length},
          {"offered", offered.text, "", offered.mark_start, offered.mark_length}};
}

Faults faults_of(const std::vector<SimilarSymbol>& similar) {
  Faults faults(similar.size());
  std::transform(similar.begin(), similar.end(), faults.begin(), [](const SimilarSymbol& twin) { return twin.fault; });
  return faults;
}

bool is_other_string_abi(const LoadContext& context, const SimilarSymbol& twin) {
  if (twin.near_miss.difference != names::Difference::string_abi) {
    return false;
  }
  const std::optional<names::StringAbi> needed = names::string_abi_of(twin.fault->miss.symbol);
  const std::optional<names::StringAbi> offered = names::string_abi_of(twin.name);
  if (needed && offered) {
    return true;
  }
  // A tag on one side alone may come from a changed return type. Then both files use the new string elsewhere.
  const elf::File& untagged = *context.object(offered ? twin.fault->needer.value_or(0) : twin.holder).file;
  const auto is_new = [](const elf::Symbol& symbol) {
    return names::string_abi_of(symbol.name) == names::StringAbi::cxx11;
  };
  const auto is_old = [](const elf::Symbol& symbol) {
    return names::string_abi_of(symbol.name) == names::StringAbi::old;
  };
  const std::vector<elf::Symbol> imports = elf::imported_symbols(untagged);
  return std::none_of(imports.begin(), imports.end(), is_new) || std::any_of(imports.begin(), imports.end(), is_old);
}

}  // namespace symdoctor::diagnosis
