// The code is there, and the way that it was compiled or linked keeps the name from matching.

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/elf/sections.h"
#include "symdoctor/names/demangle.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

using names::Difference;

std::optional<Problem> by_twin(const LoadContext& context, const FaultGroup& group) {
  std::vector<SimilarSymbol> similar = similar_symbols(context, group);
  std::erase_if(similar, [](const SimilarSymbol& twin) {
    return twin.near_miss.difference != Difference::c_linkage && twin.near_miss.difference != Difference::no_rtti;
  });
  if (similar.empty()) {
    return std::nullopt;
  }
  const SimilarSymbol twin = similar.front();
  std::erase_if(similar, [&twin](const SimilarSymbol& other) {
    return other.near_miss.difference != twin.near_miss.difference || other.holder != twin.holder;
  });
  const std::string needer = context.name(group.needer);
  const std::string holder = context.name(twin.holder);
  const bool needs_cxx = twin.fault->miss.symbol.starts_with("_Z");
  const bool is_rtti = twin.near_miss.difference == Difference::no_rtti;
  const ObjectId at_fault = needs_cxx && !is_rtti ? group.needer : twin.holder;
  Problem problem{.cause = Cause::linkage,
                  .faults = faults_of(similar),
                  .evidence = contrast_rows(twin),
                  .culprit = context.owned(context.path(at_fault)),
                  .provider = twin.holder,
                  .twin = std::string(twin.name),
                  .proves_mismatch = true};
  problem.evidence.push_back(file_row(context, "by", context.path(twin.holder)));
  if (is_rtti) {
    problem.title = fmt::format("`{}` was built without RTTI, and `{}` with it", holder, needer);
    problem.explanation = "The library has the class's vtable and not its typeinfo, which is what -fno-rtti leaves.";
    problem.fallbacks = {
        rebuild_fix(context, group.needer, "with -fno-rtti, or the library without it", {{"CXXFLAGS", "-fno-rtti"}})};
  } else {
    problem.title = fmt::format("`{}` asks for a {} name, and `{}` has it as a {} name", needer,
                                needs_cxx ? "C++" : "C", holder, needs_cxx ? "C" : "C++");
    problem.explanation =
        "A C++ compiler changes a function's name unless it is declared extern \"C\". One side lacks that.";
    problem.fallbacks = {rebuild_fix(context, at_fault, "with extern \"C\" around the function's declaration")};
  }
  return problem;
}

Problem unexported(const LoadContext& context, ObjectId holder, Faults faults, std::string remark) {
  const bool is_program = holder == 0;
  Problem problem{
      .cause = Cause::linkage,
      .faults = std::move(faults),
      .explanation = is_program ? "A program offers its own symbols to libraries only when it is linked with -rdynamic."
                                : "That comes from -fvisibility=hidden, a version script or `static`. The loader sees "
                                  "only what a library exports.",
      .evidence = {file_row(context, "inside", context.path(holder), {std::move(remark)})},
      .culprit = context.owned(context.path(holder)),
      .provider = holder,
      .fallbacks = {rebuild_fix(context, holder,
                                is_program
                                    ? "with -rdynamic"
                                    : "with the symbol exported, as __attribute__((visibility(\"default\"))) does")}};
  problem.title = fmt::format("`{}` has {}, and does not export {}", context.name(holder),
                              what_is_missed(problem.faults), problem.faults.size() == 1 ? "it" : "them");
  return problem;
}

std::optional<Problem> by_symbol_table(const LoadContext& context, const FaultGroup& group) {
  std::vector<ObjectId> holders = group.expected ? std::vector{*group.expected} : context.direct_needs(group.needer);
  if (!group.expected && group.needer != 0) {
    holders.push_back(0);
  }
  const auto symbols = mapped(group.faults, [](const Fault* fault) { return std::string_view(fault->miss.symbol); });
  for (const ObjectId holder : holders) {
    const std::map<std::string_view, bool> defined = elf::defined_in_symtab(context.bytes(holder), symbols);
    Faults faults = those_where(group.faults, [&](const Fault* fault) {
      return defined.contains(fault->miss.symbol) && !elf::exports(*context.object(holder).file, fault->miss.symbol);
    });
    if (!faults.empty()) {
      const bool is_exportable = defined.at(faults.front()->miss.symbol);
      return unexported(context, holder, std::move(faults),
                        is_exportable ? "in .symtab, and not in .dynsym" : "hidden or local in .symtab");
    }
  }
  return std::nullopt;
}

// A class's vtable and typeinfo are emitted with its first virtual function that is not inline.
std::optional<Problem> by_key_function(const LoadContext& context, const FaultGroup& group) {
  const std::string& symbol = group.first().miss.symbol;
  if (group.provider || (!symbol.starts_with("_ZTV") && !symbol.starts_with("_ZTI"))) {
    return std::nullopt;
  }
  const std::string type = symbol.substr(4);
  const std::string scope = type.starts_with('N') ? type.substr(1, type.size() - 2) : type;
  const auto is_member = [&scope](const elf::Symbol& one) {
    return one.name.starts_with("_ZN" + scope) || one.name.starts_with("_ZNK" + scope);
  };
  std::vector<ObjectId> holders = context.direct_needs(group.needer);
  holders.push_back(group.needer);
  for (const ObjectId holder : holders) {
    const std::vector<elf::Symbol> exports = elf::exported_symbols(*context.object(holder).file);
    // Inline members are weak, and are emitted wherever the header is included.
    if (!any_of(exports, [&](const elf::Symbol& one) { return is_member(one) && !one.is_weak(); })) {
      continue;
    }
    Faults faults = those_where(group.faults, [&type](const Fault* fault) {
      return fault->miss.symbol == "_ZTV" + type || fault->miss.symbol == "_ZTI" + type;
    });
    return Problem{
        .cause = Cause::linkage,
        .confidence = Confidence::likely,
        .faults = std::move(faults),
        .title =
            fmt::format("`{}` has members of the class, and no `{}`", context.name(holder), names::readable(symbol)),
        .explanation =
            "The compiler emits a class's vtable and typeinfo beside its first virtual function that is not inline. "
            "If that one is declared and never defined, or its source file is left out, they are nowhere.",
        .culprit = context.owned(context.path(holder)),
        .provider = holder,
        .fallbacks = {rebuild_fix(context, holder, "with every virtual function of the class defined")}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Problem> linkage(const LoadContext& context, const FaultGroup& group) {
  if (group.kind != MissKind::symbol) {
    return std::nullopt;
  }
  for (Explainer* look : {by_twin, by_symbol_table, by_key_function}) {
    if (std::optional<Problem> problem = look(context, group)) {
      return problem;
    }
  }
  return std::nullopt;
}

}  // namespace symdoctor::diagnosis
