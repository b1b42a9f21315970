#include "grouping.h"

#include <algorithm>
#include <tuple>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/version.h"

namespace symdoctor::explain {
namespace {

using paste::MessageKind;
using paste::MessageSeverity;
using paste::PastedError;
using paste::PathHints;

// A runtime such as .NET tries several folders for a library, with and without `lib` and `.so`.
std::string_view plain_name(std::string_view path) {
  std::string_view name = base_name(path);
  name.remove_prefix(name.starts_with("lib") ? 3 : 0);
  return name.substr(0, name.ends_with(".so") ? name.size() - 3 : name.size());
}

auto rank_of(const PastedError& error) {
  const bool is_second_hand = error.kind == MessageKind::hint || error.kind == MessageKind::hearsay;
  const bool may_be_a_guess = error.miss.kind == MissKind::library && contains(error.miss.library, "/");
  return std::tuple(error.severity == MessageSeverity::warning, error.kind == MessageKind::other_system, is_second_hand,
                    error.severity, may_be_a_guess);
}

}  // namespace

std::vector<const PastedError*> by_severity(const std::vector<PastedError>& errors) {
  std::vector<const PastedError*> ranked = mapped(errors, [](const PastedError& error) { return &error; });
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const PastedError* a, const PastedError* b) { return rank_of(*a) < rank_of(*b); });
  return ranked;
}

bool has_one_cause(const ErrorGroup& group, const PastedError& error, const std::optional<rules::Advice>& advice,
                   const PathHints& hints) {
  const PastedError& first = *group.errors.front();
  const Miss& a = first.miss;
  const Miss& b = error.miss;
  const bool is_same_object = base_name(a.object) == base_name(b.object);
  // musl and ldd go on after a missing library, and list each symbol that it would have supplied.
  if (a.kind == MissKind::library && b.kind == MissKind::symbol && error.kind == MessageKind::load &&
      ((first.is_musl && error.is_musl && is_same_object) ||
       (contains(a.message, "=>") && b.message.starts_with("undefined symbol")))) {
    return true;
  }
  if (advice ? advice->rule != group.finding.rule : !group.finding.rule.starts_with("general/")) {
    return false;
  }
  if (advice && (advice->title == group.finding.title || error.kind == MessageKind::hint)) {
    return true;
  }
  if (a.kind != b.kind || first.kind != error.kind) {
    return false;
  }
  const bool is_same_package = hints.package && group.hints.package && hints.package->name == group.hints.package->name;
  switch (a.kind) {
    case MissKind::symbol:
      return a.symbol == b.symbol ||
             ((is_same_object || (advice && is_same_package)) && a.library == b.library &&
              (advice || split_symbol_version(a.version).series == split_symbol_version(b.version).series));
    case MissKind::library:
      return plain_name(a.library) == plain_name(b.library);
    case MissKind::version:
      return a.library == b.library;
    default:
      return a.reason == b.reason && a.library == b.library && is_same_object;
  }
}

bool speaks_better(const PastedError& error, const PastedError& first) {
  const SymbolVersion newer = split_symbol_version(error.miss.version);
  const SymbolVersion older = split_symbol_version(first.miss.version);
  if (error.kind == MessageKind::hint) {
    return first.kind == MessageKind::hint && error.miss.message.size() > first.miss.message.size();
  }
  return error.miss.kind == MissKind::version && newer.series == older.series &&
         numbers_less(older.number, newer.number);
}

}  // namespace symdoctor::explain
