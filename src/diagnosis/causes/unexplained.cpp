// Nothing on the disk proves a cause. The names may still point somewhere, and we say what would settle it.

#include <algorithm>

#include "causes.h"
#include "fixes/fixes.h"
#include "lookups.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/parts.h"
#include "wording.h"

namespace symdoctor::diagnosis {
namespace {

// Weak names are inline functions and templates, which every user of a header has.
std::ptrdiff_t kin_in(const elf::File& file, std::string_view prefix) {
  const std::vector<elf::Symbol> exports = elf::exported_symbols(file);
  return std::count_if(exports.begin(), exports.end(), [prefix](const elf::Symbol& symbol) {
    return !symbol.is_weak() && names::prefix_of(symbol.name) == prefix;
  });
}

std::optional<Problem> by_kin(const LoadContext& context, const FaultGroup& group) {
  const std::string prefix = names::prefix_of(group.first().miss.symbol);
  std::optional<ObjectId> closest;
  std::ptrdiff_t most = 0;
  for (const ObjectId id : prefix.empty() ? std::vector<ObjectId>() : context.direct_needs(group.needer)) {
    if (const std::ptrdiff_t kin = kin_in(*context.object(id).file, prefix); kin > most) {
      closest = id;
      most = kin;
    }
  }
  if (!closest) {
    return std::nullopt;
  }
  const Faults faults =
      those_where(group.faults, [&](const Fault* fault) { return names::prefix_of(fault->miss.symbol) == prefix; });
  Problem problem = lacking(context, faults, *closest);
  problem.confidence = Confidence::likely;
  problem.evidence.back().detail +=
      fmt::format("; has {} of that family", count_of(static_cast<std::size_t>(most), "other name"));
  return problem;
}

}  // namespace

std::optional<Problem> unexplained(const LoadContext& context, const FaultGroup& group) {
  if (std::optional<Problem> guess = group.kind == MissKind::symbol ? by_kin(context, group) : std::nullopt) {
    return guess;
  }
  const std::string name = context.name(group.needer);
  Problem problem{.cause = Cause::unexplained,
                  .confidence = Confidence::possible,
                  .faults = group.faults,
                  .culprit = context.owned(context.path(group.needer))};
  if (group.kind != MissKind::symbol) {
    problem.title = fmt::format("`{}` cannot be loaded: {}", group.first().miss.library, group.first().miss.reason);
    return problem;
  }
  const auto needs = mapped(context.direct_needs(group.needer), [&](ObjectId id) { return context.name(id); });
  const bool may_be_plug_in = context.map.launch->executable.empty();
  problem.title = fmt::format("nothing here defines {}, which `{}` needs", what_is_missed(group.faults), name);
  problem.explanation = fmt::format(
      "Either one of the libraries that it lists is of another version than it was built against, or a source file or "
      "a library was left out when it was linked{}. Where it does work, `symdoctor why` on the symbol names the file "
      "that has it.",
      may_be_plug_in ? ", or it is a plug-in that takes the symbol from its host" : "");
  problem.evidence = {{"it lists", needs.empty() ? "no library" : join(needs, ", ")}};
  if (may_be_plug_in) {
    problem.fallbacks.push_back(advice("pass-host", "if a program opens it, name that program with --host"));
  }
  problem.fallbacks.push_back(
      rebuild_fix(context, group.needer, "here with -Wl,--no-undefined, so that the linker names the gap"));
  return problem;
}

}  // namespace symdoctor::diagnosis
