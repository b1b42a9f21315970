#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "clues.h"

namespace symdoctor::diagnosis {
namespace {

bool is_closer(const names::NearMiss& a, const names::NearMiss& b) {
  return std::tie(a.difference, a.distance) < std::tie(b.difference, b.distance);
}

std::vector<Twin> search_for_twins(const Scene& scene, const Complaint& complaint) {
  std::vector<std::string> needed(complaint.faults.size());
  std::transform(complaint.faults.begin(), complaint.faults.end(), needed.begin(),
                 [](const Fault* fault) { return fault->miss.symbol; });
  const names::NearMisses near_misses(needed);
  std::vector<Twin> best(needed.size());
  std::size_t found = 0;
  const std::size_t direct = scene.object(complaint.needer).edges.size() + 1;
  std::vector<ObjectId> holders = suspects(scene, complaint);
  // When no name matches, the linker's --as-needed drops the very library that was meant. So look outside the scope
  // too.
  const std::unordered_set<ObjectId> in_scope(holders.begin(), holders.end());
  for (ObjectId id = 1; id < scene.map.objects.size() && !complaint.provider; ++id) {
    if (scene.object(id).is_resident && id != complaint.needer && !in_scope.contains(id)) {
      holders.push_back(id);
    }
  }
  // The likeliest holders come first, so the others are read only while a name has no twin.
  for (std::size_t i = 0; i < holders.size() && (i < direct || found < needed.size()); ++i) {
    for (const elf::Symbol& symbol : elf::exported_symbols(*scene.object(holders[i]).file)) {
      for (const names::NearMiss& near_miss : near_misses.against(symbol.name)) {
        Twin& twin = best[near_miss.needed];
        found += twin.fault == nullptr ? 1 : 0;
        if (twin.fault == nullptr || is_closer(near_miss, twin.near_miss)) {
          twin = {complaint.faults[near_miss.needed], holders[i], symbol.name, near_miss};
        }
      }
    }
  }
  std::erase_if(best, [](const Twin& twin) { return twin.fault == nullptr; });
  return best;
}

}  // namespace

std::vector<Twin> twins_of(const Scene& scene, const Complaint& complaint) {
  if (complaint.kind != MissKind::symbol) {
    return {};
  }
  if (!complaint.twins) {
    complaint.twins = search_for_twins(scene, complaint);
  }
  const std::unordered_set<const Fault*> open(complaint.faults.begin(), complaint.faults.end());
  std::vector<Twin> twins = *complaint.twins;
  std::erase_if(twins, [&open](const Twin& twin) { return !open.contains(twin.fault); });
  return twins;
}

std::vector<Evidence> contrast_rows(const Twin& twin) {
  const auto [needed, offered] = names::contrast(twin.fault->miss.symbol, twin.name);
  return {{"needs", needed.text, "", needed.mark_start, needed.mark_length},
          {"offered", offered.text, "", offered.mark_start, offered.mark_length}};
}

Faults faults_of(const std::vector<Twin>& twins) {
  Faults faults(twins.size());
  std::transform(twins.begin(), twins.end(), faults.begin(), [](const Twin& twin) { return twin.fault; });
  return faults;
}

bool is_other_string_abi(const Scene& scene, const Twin& twin) {
  if (twin.near_miss.difference != names::Difference::string_abi) {
    return false;
  }
  const std::optional<names::StringAbi> needed = names::string_abi_of(twin.fault->miss.symbol);
  const std::optional<names::StringAbi> offered = names::string_abi_of(twin.name);
  if (needed && offered) {
    return true;
  }
  // A tag on one side alone may come from a changed return type. Then both files use the new string elsewhere.
  const elf::File& untagged = *scene.object(offered ? twin.fault->needer.value_or(0) : twin.holder).file;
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
