#include <map>
#include <tuple>

#include "json_parts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/baseline/stored.h"

namespace symdoctor::report {
namespace {

// Enough for a reviewer to know the finding by.
Json entry_of(const Finding& finding) {
  constexpr std::size_t k_most_named = 5;
  auto objects = mapped<std::string>(finding.objects, [](const OwnedFile& object) { return base_name(object.path); });
  auto missing = mapped(finding.misses, [](const Miss& miss) {
    return miss.kind == MissKind::symbol    ? miss.symbol
           : miss.kind == MissKind::version ? miss.version
                                            : std::string(base_name(miss.library));
  });
  for (std::vector<std::string>* names : {&objects, &missing}) {
    sort_unique(*names);
    names->resize(std::min(names->size(), k_most_named));
  }
  return {{"fingerprint", fingerprint(finding)},
          {"severity", name_of(finding.severity)},
          {"rule", finding.rule},
          {"cause", name_of(finding.cause)},
          {"objects", objects},
          {"missing", missing}};
}

}  // namespace

std::string render_baseline(const std::vector<Finding>& findings) {
  std::map<std::tuple<std::string, std::string, Severity>, const Finding*> sorted;
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::note) {
      sorted.try_emplace({finding.rule, fingerprint(finding), finding.severity}, &finding);
    }
  }
  Json entries = Json::array();
  for (const auto& [key, finding] : sorted) {
    // Another command may see only one part of a folded finding.
    for (const FindingPart& part : finding->parts) {
      Json& entry = entries.emplace_back(entry_of(*finding));
      entry["fingerprint"] = part.fingerprint;
      entry["rule"] = part.rule;
      entry["cause"] = name_of(part.cause);
    }
    if (finding->parts.empty()) {
      entries.push_back(entry_of(*finding));
    }
  }
  return dump({{"baseline_version", baseline::k_baseline_version}, {"findings", std::move(entries)}});
}

}  // namespace symdoctor::report
