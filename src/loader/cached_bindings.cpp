#include "cached_bindings.h"

#include <elf.h>

#include <algorithm>
#include <unordered_map>

#include "resolve_memo.h"
#include "stages.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/parallel.h"

namespace symdoctor::loader {
namespace {

// Fewer bytes of relocations than this are read sooner than a thread starts.
constexpr std::size_t k_relocations_worth_threads = 2700;

struct Pending {
  std::size_t want = 0;
  elf::Key key;
  const elf::Version* version = nullptr;
};

// It matters only that some file has the symbol, not which.
bool is_plain(elf::Use use) {
  return use == elf::Use::address || use == elf::Use::call || use == elf::Use::dynamic_tls;
}

// Whoever else may define it, the lookup ends at the file's own definition at the latest.
bool is_self_supplied(const Runtime& runtime, const elf::File& file, const elf::Symbol& symbol) {
  return is_own(runtime, symbol) || (symbol.is_defined() && symbol.value != 0 && runtime.libc == Libc::glibc &&
                                     file.symbols.hash != elf::Symbols::Hash::none);
}

// Relocations name symbols in no order, and to read a large table in its own order is several times faster.
std::vector<bool> self_supplied(const Runtime& runtime, const elf::File& file,
                                const std::vector<elf::Reference>& references) {
  std::uint32_t largest = 0;
  for (const elf::Reference& reference : references) {
    largest = std::max(largest, reference.symbol_index);
  }
  std::vector<bool> marks(std::size_t{largest} + 1);
  for (const elf::Reference& reference : references) {
    marks[reference.symbol_index] = true;
  }
  for (std::size_t index = 0; index < marks.size(); ++index) {
    if (marks[index]) {
      const std::optional<elf::Symbol> symbol = file.symbols.nameless_at(index);
      marks[index] = symbol && is_self_supplied(runtime, file, *symbol);
    }
  }
  return marks;
}

std::vector<Pending> list_wants(const Runtime& runtime, const elf::File& file, std::vector<Want>& wants) {
  const std::vector<elf::Reference> references = references_of(runtime, file);
  const std::vector<bool> is_supplied = self_supplied(runtime, file, references);
  std::vector<Pending> pending;
  for (const elf::Reference& reference : references) {
    if (is_plain(reference.use) && is_supplied[reference.symbol_index]) {
      continue;
    }
    const std::optional<elf::Symbol> symbol = file.symbols.at(reference.symbol_index);
    if (!symbol || !is_plain(reference.use)) {
      wants.push_back({reference});
    } else if (const elf::Version& version = elf::version_of(file, *symbol);
               !symbol->is_weak() || !version.library.empty()) {
      pending.push_back({wants.size(), elf::Key(symbol->name), &version});
      wants.push_back({.reference = reference, .names_a_library = !version.library.empty()});
    }
  }
  return pending;
}

CachedBindings find_supply(const LinkMap& map, const Object& object, const LookupScope& scope) {
  CachedBindings supply;
  std::vector<Pending> pending = list_wants(map.runtime, *object.file, supply.wants);
  std::unordered_map<ObjectId, std::uint32_t> numbers;
  const auto ask = [&](ObjectId id, const Pending& one) {
    const elf::File& file = *map.objects[id].file;
    Want& want = supply.wants[one.want];
    if (!file.symbols.may_hold(one.key) ||
        !definition_in(map.runtime, file, one.key, *one.version, want.reference.use)) {
      return false;
    }
    const auto [number, is_new] = numbers.try_emplace(id, static_cast<std::uint32_t>(supply.suppliers.size()));
    if (is_new) {
      supply.suppliers.push_back(&file);
    }
    want.supplier = number->second;
    return true;
  };
  // What it names is the likeliest to answer, and to be there the next time.
  constexpr std::size_t k_most_named = 64;
  for (const Edge& edge : std::span(object.edges).first(std::min(object.edges.size(), k_most_named))) {
    std::erase_if(pending, [&](const Pending& one) { return edge.object && ask(*edge.object, one); });
  }
  // The parts of MKL take thousands of symbols from a file that they do not name, so the last to answer is asked first.
  std::optional<ObjectId> last;
  std::vector<ObjectId> room;
  for (const Pending& one : pending) {
    if (last && ask(*last, one)) {
      continue;
    }
    for (const ObjectId id : scope.candidates(one.key, room)) {
      if (ask(id, one)) {
        last = id;
        break;
      }
    }
  }
  return supply;
}

}  // namespace

std::vector<elf::Reference> references_of(const Runtime& runtime, const elf::File& file) {
  elf::Relocations relocations = file.relocations;
  if (runtime.libc == Libc::musl) {  // It starts with the PLT.
    std::reverse(relocations.tables.begin(), relocations.tables.end());
  }
  return relocations.references();
}

bool is_own(const Runtime& runtime, const elf::Symbol& symbol) {
  return symbol.binding == STB_LOCAL ||
         (runtime.libc == Libc::glibc && (symbol.visibility == STV_HIDDEN || symbol.visibility == STV_INTERNAL));
}

std::vector<const CachedBindings*> supplies_of(const LinkMap& map, std::span<const ObjectId> objects,
                                               const LookupScope& scope) {
  static const CachedBindings k_nothing;
  const auto& known = map.launch->disk->memo().supplies;
  const auto file_at = [&](std::size_t at) { return map.objects[objects[at]].file; };
  const auto key_at = [&](std::size_t at) { return std::tuple(file_at(at), map.runtime.libc, map.runtime.release); };
  std::vector<const CachedBindings*> supplies(objects.size());
  std::vector<std::pair<std::size_t, std::size_t>> unknown;  // The size of the job, and where it belongs.
  std::size_t total = 0;
  for (std::size_t at = 0; at < objects.size(); ++at) {
    const std::size_t count = file_at(at)->relocations.count();
    supplies[at] = count == 0 ? &k_nothing : known.find(key_at(at));
    if (supplies[at] == nullptr) {
      unknown.emplace_back(count, at);
      total += count;
    }
  }
  std::sort(unknown.rbegin(), unknown.rend());
  const auto learn = [&](std::size_t job) {
    const std::size_t at = unknown[job].second;
    supplies[at] = &known.get(key_at(at), [&] { return find_supply(map, map.objects[objects[at]], scope); });
  };
  parallel_for(unknown.size(), learn, total < k_relocations_worth_threads ? 1 : 0);
  return supplies;
}

}  // namespace symdoctor::loader
