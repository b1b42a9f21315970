#include "symdoctor/model/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include <array>
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"

namespace symdoctor {
namespace {

// `_C.cpython-310-x86_64-linux-gnu.so` and `_C.abi3.so` are both `_C.so`.
std::string without_python_tag(std::string_view name) {
  for (const std::string_view tag : {".cpython-", ".pypy", ".abi3."}) {
    if (const std::size_t at = name.find(tag); at != std::string_view::npos) {
      return std::string(name.substr(0, at)) + ".so";
    }
  }
  return std::string(name);
}

}  // namespace

CauseTraits traits_of(Cause cause) {
#define SYMDOCTOR_TRAITS(id, name, turn, wording, settles_blame) CauseTraits{Wording::wording, settles_blame},
#define SYMDOCTOR_NO_TRAITS(id, name) CauseTraits{},
  constexpr std::array k_traits = {SYMDOCTOR_CAUSES(SYMDOCTOR_TRAITS, SYMDOCTOR_NO_TRAITS)};
#undef SYMDOCTOR_TRAITS
#undef SYMDOCTOR_NO_TRAITS
  return k_traits.at(static_cast<std::size_t>(cause));
}

std::string general_rule(Cause cause) {
  return fmt::format("general/{}", name_of(cause));
}

Finding general_finding(Cause cause, Severity severity, std::string title, std::string explanation) {
  return {.rule = general_rule(cause),
          .cause = cause,
          .severity = severity,
          .title = std::move(title),
          .explanation = std::move(explanation)};
}

bool has_error(const std::vector<Finding>& findings) {
  return any_of(findings, [](const Finding& finding) { return finding.is_error(); });
}

std::string fingerprint(const Finding& finding) {
  std::vector<std::string> parts = mapped(finding.objects, [](const OwnedFile& object) {
    return fmt::format("object {} {}", without_python_tag(base_name(object.path)),
                       object.package ? normal_package_name(object.package->name) : "");
  });
  const std::size_t objects = parts.size();
  for (const Miss& miss : finding.misses) {
    if (miss.kind == MissKind::symbol) {
      parts.push_back(fmt::format("symbol {} {}", miss.symbol, miss.version));
    } else if (miss.kind == MissKind::library || miss.kind == MissKind::version) {
      parts.push_back(fmt::format("library {} {}", library_stem(base_name(miss.library)), miss.version));
    }
  }
  if (parts.size() == objects) {
    parts.push_back(fmt::format("cause {}", name_of(finding.cause)));
  }
  sort_unique(parts);

  // FNV-1a. Users store fingerprints, so neither the parts nor the hash may change.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string& part : parts) {
    for (const char byte : part + '\n') {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return fmt::format("{:016x}", hash);
}

void rank(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return std::tie(a.severity, a.cause) < std::tie(b.severity, b.cause);
  });
}

}  // namespace symdoctor
