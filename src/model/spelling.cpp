// How each enumeration is spelled in rule files and in JSON. Programs depend on these names: never rename one.

#include <algorithm>
#include <array>

#include "symdoctor/model/plan.h"
#include "symdoctor/model/report.h"

namespace symdoctor {
namespace {

using namespace std::string_view_literals;

#define SYMDOCTOR_NAME(id, name, ...) std::string_view(name),
constexpr std::array k_causes = {SYMDOCTOR_CAUSES(SYMDOCTOR_NAME, SYMDOCTOR_NAME)};
#undef SYMDOCTOR_NAME

template <typename Enum, std::size_t size>
std::string_view spell(Enum value, const std::array<std::string_view, size>& names) {
  return names.at(static_cast<std::size_t>(value));
}

}  // namespace

std::string_view name_of(Cause cause) {
  return spell(cause, k_causes);
}

std::optional<Cause> cause_named(std::string_view name) {
  const auto* found = std::find(k_causes.begin(), k_causes.end(), name);
  return found == k_causes.end() ? std::nullopt : std::optional(static_cast<Cause>(found - k_causes.begin()));
}

std::string_view name_of(FixKind kind) {
  return spell(kind, std::array{"environment"sv, "edit"sv, "stub"sv, "link"sv, "package"sv, "rebuild"sv, "advice"sv});
}

std::string_view name_of(FixStatus status) {
  return spell(status, std::array{"verified"sv, "likely"sv, "manual"sv});
}

std::string_view name_of(MissKind kind) {
  return spell(kind,
               std::array{"missing-library"sv, "missing-version"sv, "undefined-symbol"sv, "bad-file"sv, "other"sv});
}

std::string_view name_of(Severity severity) {
  return spell(severity, std::array{"error"sv, "warning"sv, "note"sv});
}

std::string_view name_of(Confidence confidence) {
  return spell(confidence, std::array{"proven"sv, "likely"sv, "possible"sv});
}

std::string_view name_of(Verdict verdict) {
  return spell(verdict, std::array{"loads"sv, "unknown"sv, "fails-later"sv, "fails"sv});
}

std::string_view name_of(FoundBy found_by) {
  return spell(found_by, std::array{"program"sv, "interpreter"sv, "open"sv, "preload"sv, "path"sv, "RPATH"sv,
                                    "LD_LIBRARY_PATH"sv, "RUNPATH"sv, "cache"sv, "default"sv});
}

std::string_view name_of(RepairState state) {
  return spell(state,
               std::array{"applied"sv, "incomplete"sv, "changed"sv, "undone"sv, "stale"sv, "damaged"sv, "dropped"sv});
}

}  // namespace symdoctor
