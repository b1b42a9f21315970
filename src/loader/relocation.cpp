// Every reference of every new object is bound: in the global scope first, then in the scope of the object that was
// opened. Dependencies are relocated before those that need them, which decides whose error is printed.

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "cached_bindings.h"
#include "stages.h"
#include "symdoctor/base/lists.h"

namespace symdoctor::loader {
namespace {

using elf::Symbol;
using elf::Use;

// glibc's depth-first sort, from the end of the scope. No recursion: a chain may be thousands of objects long.
std::vector<ObjectId> dependencies_first(const LinkMap& map) {
  const std::vector<ObjectId>& scope = map.loads.back().scope;
  std::vector<ObjectId> sorted;
  std::vector<bool> is_visited(map.objects.size());
  std::vector<std::pair<ObjectId, std::size_t>> trail;
  const auto visit = [&](ObjectId id) {
    if (!is_visited[id]) {
      is_visited[id] = true;
      trail.emplace_back(id, 0);
    }
  };
  for (auto start = scope.rbegin(); start != scope.rend(); ++start) {
    for (visit(*start); !trail.empty();) {
      auto& [id, next] = trail.back();
      const std::vector<Edge>& edges = map.objects[id].edges;
      if (next == edges.size()) {
        sorted.push_back(id);
        trail.pop_back();
      } else if (const std::optional<ObjectId> needed = edges[next++].object; needed && *needed != 0) {
        visit(*needed);
      }
    }
  }
  const auto root = std::find(sorted.begin(), sorted.end(), scope.front());
  std::rotate(root, root + 1, sorted.end());
  return sorted;
}

std::vector<ObjectId> relocation_order(const LinkMap& map) {
  if (map.runtime.libc == Libc::glibc) {
    return dependencies_first(map);
  }
  std::vector<ObjectId> order = map.loads.back().scope;
  std::rotate(order.begin(), order.begin() + (is_start(map) ? 1 : 0), order.end());
  return order;
}

class Relocator {
 public:
  Relocator(LinkMap& map, ObjectId id, const LookupScope& scope)
      : m_map(map), m_id(id), m_object(map.objects[id]), m_is_musl(map.runtime.libc == Libc::musl), m_scope(scope) {}

  void bind_all() {
    for (const elf::Reference& reference : references_of(m_map.runtime, *m_object.file)) {
      bind(reference);
    }
  }

  // The references that the supply does not answer for.
  [[nodiscard]] std::vector<Want> doubtful(const CachedBindings& supply,
                                           const std::vector<const elf::File*>& files_in_scope) const {
    std::vector<char> is_present(supply.suppliers.size());
    std::transform(supply.suppliers.begin(), supply.suppliers.end(), is_present.begin(), [&](const elf::File* file) {
      return std::binary_search(files_in_scope.begin(), files_in_scope.end(), file);
    });
    const bool may_stop = can_stop_early();
    std::vector<Want> wants;
    std::copy_if(supply.wants.begin(), supply.wants.end(), std::back_inserter(wants), [&](const Want& want) {
      return !want.supplier || is_present[*want.supplier] == 0 || (want.names_a_library && may_stop);
    });
    return wants;
  }

  void bind_each(const std::vector<Want>& wants, bool one_miss_will_do) {
    const std::vector<Fault>& faults = m_map.loads.back().faults;
    for (const Want& want : wants) {
      if (!one_miss_will_do || faults.empty() || faults.back().is_lazy) {
        bind(want.reference);
      }
    }
  }

 private:
  std::span<const ObjectId> candidates(const elf::Key& key, const elf::Version& version) {
    const bool must_meet_named_file = m_map.runtime.stops_at_named_file && !version.library.empty();
    const std::span<const ObjectId> found = must_meet_named_file ? m_scope.objects() : m_scope.candidates(key, m_room);
    if (!m_object.file->is_symbolic || m_is_musl) {
      return found;
    }
    m_own_scope = {m_id};
    m_own_scope.insert(m_own_scope.end(), found.begin(), found.end());
    return m_own_scope;
  }

  // Whether a versioned lookup may fail at the named file, though a later one has the symbol.
  [[nodiscard]] bool can_stop_early() const {
    const auto has_no_versions = [this](const elf::VersionNeed& need) {
      const auto named = m_map.by_name.find(need.library);
      return named != m_map.by_name.end() && m_map.objects[named->second].file->versions.empty();
    };
    const std::vector<elf::VersionNeed>& needs = m_object.file->version_needs;
    return m_map.runtime.stops_at_named_file || std::any_of(needs.begin(), needs.end(), has_no_versions);
  }

  void bind(const elf::Reference& reference) {
    const std::optional<Symbol> symbol = m_object.file->symbols.at(reference.symbol_index);
    if (!symbol) {
      record(m_map, {.miss = {.kind = MissKind::bad_file, .library = m_object.path},
                     .needer = m_object.requester,
                     .provider = m_id});
      kill_process(m_map);
    } else if (is_own(m_map.runtime, *symbol)) {
      claim_storage(m_id, reference.use, "");
    } else {
      bind_symbol(reference, *symbol);
    }
  }

  void bind_symbol(const elf::Reference& reference, const Symbol& symbol) {
    const elf::Version& version = elf::version_of(*m_object.file, symbol);
    const elf::Key key(symbol.name);
    Lookup lookup = look_up(m_map, candidates(key, version), key, version, reference.use);
    if (lookup.is_unique) {
      // The first definition that was ever bound serves the whole process. A copy takes over from its original.
      const bool is_copy = reference.use == Use::copy;
      const ObjectId first =
          m_map.unique_symbols.try_emplace({key.gnu_hash, key.name}, is_copy ? m_id : lookup.provider).first->second;
      lookup.provider = is_copy ? lookup.provider : first;
    }
    const bool is_found = lookup.result == Lookup::Result::found;
    if (is_found && symbol.visibility == STV_PROTECTED && !m_is_musl) {
      lookup.provider = m_id;
    }
    if (is_found) {
      claim_storage(lookup.provider, reference.use, symbol.name);
    } else if (!symbol.is_weak() || lookup.result != Lookup::Result::absent) {
      miss(reference, symbol, version, lookup.result);
      return;
    }
    if (m_map.keeps_bindings) {
      m_map.bindings.push_back(
          {m_id, symbol.name, version.name, is_found ? std::optional(lookup.provider) : std::nullopt});
    }
  }

  void claim_storage(ObjectId provider, Use use, std::string_view symbol) {
    if ((use != Use::static_tls && use != Use::tls_descriptor) || m_map.objects[provider].load == 0 ||
        is_in(m_refused, provider)) {
      return;
    }
    const std::string& path = m_map.objects[provider].path;
    if (m_is_musl && use == Use::static_tls) {
      m_refused.push_back(provider);
      const std::string reason = "initial-exec TLS resolves to dynamic definition";
      record(
          m_map,
          {.miss = {.object = m_object.path,
                    .library = path,
                    .reason = reason,
                    .message = fmt::format("Error relocating {}: {}: {} in {}", m_object.path, symbol, reason, path)},
           .needer = m_id,
           .provider = provider});
    } else if (!m_is_musl && !take_static_tls(m_map, provider, use == Use::tls_descriptor) && use == Use::static_tls) {
      m_refused.push_back(provider);
      refuse(m_map, provider, path, "cannot allocate memory in static TLS block");
    }
  }

  [[nodiscard]] bool is_deferred(const Symbol& symbol, Use use) const {
    if (!m_map.loads.back().open.is_lazy || m_map.config->binds_now || m_object.file->binds_now) {
      return false;
    }
    if (m_is_musl) {
      return !is_start(m_map) && (use == Use::call || use == Use::address);
    }
    const std::uint16_t machine = m_map.runtime.header.machine;
    if (use == Use::tls_descriptor) {
      return m_map.runtime.release <= (machine == EM_AARCH64 ? 26 : 33);
    }
    return use == Use::call && !(machine == EM_AARCH64 && symbol.has_variant_pcs);
  }

  [[nodiscard]] std::string message(const Miss& miss, const elf::Version& version, Lookup::Result result) const {
    if (m_is_musl) {
      return fmt::format("Error relocating {}: {}: symbol not found", miss.object, miss.symbol);
    }
    if (result == Lookup::Result::aborted) {
      return "Inconsistency detected by ld.so: dl-lookup.c: check_match: Assertion `version->filename == NULL || "
             "! _dl_name_match_p (version->filename, map)' failed!";
    }
    if (result == Lookup::Result::stopped) {
      return announced(
          m_map, "relocation error",
          fmt::format("{}: symbol {}{} version {} not defined in file {} with link time reference", miss.object,
                      miss.symbol, m_map.runtime.release < 27 ? "," : "", version.name, version.library));
    }
    return announced(m_map, "symbol lookup error",
                     fmt::format("{}: undefined symbol: {}{}{}", miss.object, miss.symbol,
                                 version.name.empty() ? "" : ", version ", version.name));
  }

  void miss(const elf::Reference& reference, const Symbol& symbol, const elf::Version& version, Lookup::Result result) {
    const bool is_lazy = is_deferred(symbol, reference.use);
    std::vector<Fault>& faults = m_map.loads.back().faults;
    // One symbol may be both called and have its address taken.
    if (const auto [earlier, is_first] = m_missed.try_emplace(reference.symbol_index, faults.size()); !is_first) {
      faults[earlier->second].is_lazy &= is_lazy;
      return;
    }
    Fault fault{.miss = {.kind = MissKind::symbol,
                         .object = m_object.path,
                         .symbol = std::string(symbol.name),
                         .version = std::string(version.name),
                         .library = std::string(version.library)},
                .needer = m_id,
                .version = version,
                .is_lazy = is_lazy};
    fault.miss.message = message(fault.miss, version, result);
    if (const auto named = m_map.by_name.find(version.library); named != m_map.by_name.end() && !m_is_musl) {
      fault.provider = named->second;
    }
    record(m_map, std::move(fault));
    if (result == Lookup::Result::aborted && !is_lazy) {
      kill_process(m_map);
    }
  }

  LinkMap& m_map;
  ObjectId m_id;
  const Object& m_object;
  bool m_is_musl;
  const LookupScope& m_scope;
  std::vector<ObjectId> m_room;
  std::vector<ObjectId> m_own_scope;                        // With DT_SYMBOLIC the object itself comes first.
  std::unordered_map<std::uint32_t, std::size_t> m_missed;  // From a symbol's index to its fault's.
  std::vector<ObjectId> m_refused;
};

}  // namespace

std::vector<ObjectId> lookup_scope(const LinkMap& map, const Load& load) {
  std::vector<ObjectId> scope = map.global_scope;
  std::vector<bool> is_global(map.objects.size());
  for (const ObjectId id : scope) {
    is_global[id] = true;
  }
  std::copy_if(load.scope.begin(), load.scope.end(), std::back_inserter(scope),
               [&](ObjectId id) { return !is_global[id]; });
  return scope;
}

void relocate(LinkMap& map) {
  const LookupScope scope(map, lookup_scope(map, map.loads.back()));
  std::vector<ObjectId> objects = relocation_order(map);
  std::erase_if(objects, [&map](ObjectId id) { return !is_new(map, id); });
  if (map.keeps_bindings) {
    for (const ObjectId id : objects) {
      Relocator(map, id, scope).bind_all();
    }
    return;
  }
  std::vector<const elf::File*> files_in_scope;
  for (const ObjectId id : scope.objects()) {
    files_in_scope.push_back(map.objects[id].file);
  }
  sort_unique(files_in_scope);
  const std::vector<const CachedBindings*> supplies = supplies_of(map, objects, scope);
  std::vector<std::vector<Want>> doubts;
  bool one_miss_will_do = map.loads.back().open.is_cursory && map.loads.back().faults.empty();
  for (std::size_t at = 0; at < objects.size(); ++at) {
    doubts.push_back(Relocator(map, objects[at], scope).doubtful(*supplies[at], files_in_scope));
    one_miss_will_do &= first_where(doubts.back(), [](const Want& want) { return want.names_a_library; }) == nullptr;
  }
  for (std::size_t at = 0; at < objects.size(); ++at) {
    Relocator(map, objects[at], scope).bind_each(doubts[at], one_miss_will_do);
  }
}

}  // namespace symdoctor::loader
