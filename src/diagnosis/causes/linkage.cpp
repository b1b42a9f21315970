// The code is there, and the way that it was compiled or linked keeps the name from matching.

#include <algorithm>

#include "causes.h"
#include "clues.h"
#include "remedies.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/names/demangle.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using names::Difference;

std::optional<Account> by_twin(const Scene& scene, const Complaint& complaint) {
  std::vector<Twin> twins = twins_of(scene, complaint);
  std::erase_if(twins, [](const Twin& twin) {
    return twin.near_miss.difference != Difference::c_linkage && twin.near_miss.difference != Difference::no_rtti;
  });
  if (twins.empty()) {
    return std::nullopt;
  }
  const Twin twin = twins.front();
  std::erase_if(twins, [&twin](const Twin& other) {
    return other.near_miss.difference != twin.near_miss.difference || other.holder != twin.holder;
  });
  const std::string needer = scene.name(complaint.needer);
  const std::string holder = scene.name(twin.holder);
  const bool needs_cxx = twin.fault->miss.symbol.starts_with("_Z");
  const bool is_rtti = twin.near_miss.difference == Difference::no_rtti;
  const ObjectId at_fault = needs_cxx && !is_rtti ? complaint.needer : twin.holder;
  Account account{.cause = Cause::linkage,
                  .faults = faults_of(twins),
                  .evidence = contrast_rows(twin),
                  .culprit = scene.owned(scene.path(at_fault)),
                  .provider = twin.holder,
                  .twin = std::string(twin.name),
                  .proves_mismatch = true};
  account.evidence.push_back(file_row(scene, "by", scene.path(twin.holder)));
  if (is_rtti) {
    account.title = fmt::format("`{}` was built without RTTI, and `{}` with it", holder, needer);
    account.explanation = "The library has the class's vtable and not its typeinfo, which is what -fno-rtti leaves.";
    account.fallbacks = {
        rebuild_fix(scene, complaint.needer, "with -fno-rtti, or the library without it", {{"CXXFLAGS", "-fno-rtti"}})};
  } else {
    account.title = fmt::format("`{}` asks for a {} name, and `{}` has it as a {} name", needer,
                                needs_cxx ? "C++" : "C", holder, needs_cxx ? "C" : "C++");
    account.explanation =
        "A C++ compiler changes a function's name unless it is declared extern \"C\". One side lacks that.";
    account.fallbacks = {rebuild_fix(scene, at_fault, "with extern \"C\" around the function's declaration")};
  }
  return account;
}

// .symtab's strings lie past all that is loaded. Looking there first spares starting a process for each suspect.
bool may_have_in_sections(const Scene& scene, ObjectId id, const std::string& symbol) {
  constexpr std::size_t k_longest_tail = std::size_t{64} << 20;
  const files::Outcome<const loader::Image*> image = scene.disk().image(scene.path(id));
  const Bytes tail = image ? (*image)->contents.bytes.substr(scene.object(id).file->loaded_size) : Bytes();
  return tail.size() <= k_longest_tail && find_bytes(tail, symbol + '\0') != Bytes::npos;
}

Account unexported(const Scene& scene, ObjectId holder, Faults faults, std::string remark) {
  const bool is_program = holder == 0;
  Account account{
      .cause = Cause::linkage,
      .faults = std::move(faults),
      .explanation = is_program ? "A program offers its own symbols to libraries only when it is linked with -rdynamic."
                                : "That comes from -fvisibility=hidden, a version script or `static`. The loader sees "
                                  "only what a library exports.",
      .evidence = {file_row(scene, "inside", scene.path(holder), {std::move(remark)})},
      .culprit = scene.owned(scene.path(holder)),
      .provider = holder,
      .fallbacks = {rebuild_fix(scene, holder,
                                is_program
                                    ? "with -rdynamic"
                                    : "with the symbol exported, as __attribute__((visibility(\"default\"))) does")}};
  account.title = fmt::format("`{}` has {}, and does not export {}", scene.name(holder), what_is_missed(account.faults),
                              account.faults.size() == 1 ? "it" : "them");
  return account;
}

std::optional<Account> by_symbol_table(const Scene& scene, const Complaint& complaint) {
  std::vector<ObjectId> holders =
      complaint.expected ? std::vector{*complaint.expected} : scene.direct_needs(complaint.needer);
  if (!complaint.expected && complaint.needer != 0) {
    holders.push_back(0);
  }
  for (const ObjectId holder : holders) {
    if (!may_have_in_sections(scene, holder, complaint.first().miss.symbol) ||
        elf::exports(*scene.object(holder).file, complaint.first().miss.symbol)) {
      continue;
    }
    std::vector<std::string> symbols(complaint.faults.size());
    std::transform(complaint.faults.begin(), complaint.faults.end(), symbols.begin(),
                   [](const Fault* fault) { return fault->miss.symbol; });
    const auto inspection = inspect(scene, holder, symbols);
    const std::vector<elf::Symbol> imports = elf::imported_symbols(*scene.object(holder).file);
    const bool imports_it =
        first_where(imports, [&](const elf::Symbol& symbol) { return symbol.name == symbols.front(); }) != nullptr;
    if (inspection && !*inspection && !imports_it) {
      Account guess = unexported(
          scene, holder, {complaint.faults.front()},
          "the name occurs in the part that the loader does not read; to be sure takes symdoctor-lief, which " +
              (inspection->error().is_absent ? "is not installed" : "failed: " + inspection->error().message));
      guess.confidence = Confidence::possible;
      guess.faults = complaint.faults;
      return guess;
    }
    Faults faults = inspection && *inspection ? complaint.faults : Faults();
    std::erase_if(faults, [&](const Fault* fault) { return !(*inspection)->symbols.contains(fault->miss.symbol); });
    if (!faults.empty()) {
      const bool is_exportable = (*inspection)->symbols.at(faults.front()->miss.symbol) == process::Exposure::exported;
      return unexported(scene, holder, std::move(faults),
                        is_exportable ? "in .symtab, and not in .dynsym" : "hidden or local in .symtab");
    }
  }
  return std::nullopt;
}

// A class's vtable and typeinfo are emitted with its first virtual function that is not inline.
std::optional<Account> by_key_function(const Scene& scene, const Complaint& complaint) {
  const std::string& symbol = complaint.first().miss.symbol;
  if (complaint.provider || (!symbol.starts_with("_ZTV") && !symbol.starts_with("_ZTI"))) {
    return std::nullopt;
  }
  const std::string type = symbol.substr(4);
  const std::string scope = type.starts_with('N') ? type.substr(1, type.size() - 2) : type;
  const auto is_member = [&scope](const elf::Symbol& one) {
    return one.name.starts_with("_ZN" + scope) || one.name.starts_with("_ZNK" + scope);
  };
  std::vector<ObjectId> holders = scene.direct_needs(complaint.needer);
  holders.push_back(complaint.needer);
  for (const ObjectId holder : holders) {
    const std::vector<elf::Symbol> exports = elf::exported_symbols(*scene.object(holder).file);
    // Inline members are weak, and are emitted wherever the header is included.
    if (first_where(exports, [&](const elf::Symbol& one) { return is_member(one) && !one.is_weak(); }) == nullptr) {
      continue;
    }
    Faults faults = complaint.faults;
    std::erase_if(faults, [&type](const Fault* fault) {
      return fault->miss.symbol != "_ZTV" + type && fault->miss.symbol != "_ZTI" + type;
    });
    return Account{
        .cause = Cause::linkage,
        .confidence = Confidence::likely,
        .faults = std::move(faults),
        .title = fmt::format("`{}` has members of the class, and no `{}`", scene.name(holder), names::readable(symbol)),
        .explanation =
            "The compiler emits a class's vtable and typeinfo beside its first virtual function that is not inline. "
            "If that one is declared and never defined, or its source file is left out, they are nowhere.",
        .culprit = scene.owned(scene.path(holder)),
        .provider = holder,
        .fallbacks = {rebuild_fix(scene, holder, "with every virtual function of the class defined")}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Account> linkage(const Scene& scene, const Complaint& complaint) {
  if (complaint.kind != MissKind::symbol) {
    return std::nullopt;
  }
  for (Explainer* look : {by_twin, by_symbol_table, by_key_function}) {
    if (std::optional<Account> account = look(scene, complaint)) {
      return account;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
