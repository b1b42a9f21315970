// Who needs what, in rows that every format for people shares.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "symdoctor/base/lists.h"
#include "symdoctor/base/text.h"
#include "symdoctor/names/demangle.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

constexpr std::size_t k_rows_shown = 3;

// The label goes on the first row alone.
void add_folded(std::vector<Evidence>& rows, const char* label, std::vector<Evidence> items, std::size_t most) {
  if (items.size() > most) {
    const std::size_t left_out = items.size() - 1;
    items.resize(1);
    items.front().detail +=
        fmt::format("{}and {} more (-v lists them)", items.front().detail.empty() ? "" : "; ", left_out);
  }
  if (!items.empty()) {
    items.front().label = label;
  }
  rows.insert(rows.end(), items.begin(), items.end());
}

std::string as_missed(const Miss& miss) {
  switch (miss.kind) {
    case MissKind::library:
      return miss.library;
    case MissKind::version:
      return "version " + miss.version;
    case MissKind::symbol:
      return miss.symbol + (miss.version.empty() ? "" : ", version " + miss.version);
    default:
      return "";
  }
}

// `has_contrast`: the evidence already spells the first C++ name out.
std::vector<Evidence> missed_rows(const std::vector<Miss>& misses, std::size_t most_demangled, bool has_contrast) {
  std::vector<Evidence> rows;
  std::set<std::string> seen;
  for (const Miss& miss : misses) {
    std::string missed = as_missed(miss);
    if (missed.empty() || !seen.insert(missed).second) {
      continue;
    }
    const bool is_spelled = rows.size() < most_demangled && !(rows.empty() && has_contrast);
    std::string readable = is_spelled ? names::readable(miss.symbol) : miss.symbol;
    rows.push_back({.subject = std::move(missed), .detail = readable == miss.symbol ? "" : std::move(readable)});
  }
  return rows;
}

}  // namespace

std::vector<Evidence> rows_of(const Finding& finding, bool is_whole) {
  const std::size_t most = is_whole ? SIZE_MAX : k_rows_shown;
  std::vector<Evidence> rows;
  std::vector<Evidence> objects;
  for (std::size_t i = 0; i < finding.objects.size(); ++i) {
    const OwnedFile& object = finding.objects[i];
    std::string package = object.package ? describe(*object.package) : "";
    // Files of one package name it once, below the last of them.
    if (i > 0 && finding.objects.size() <= most && objects.back().detail == package) {
      objects.back().detail.clear();
    }
    objects.push_back({.subject = object.path, .detail = std::move(package)});
  }
  add_folded(rows, "needed by", std::move(objects), most);

  const bool has_contrast = any_of(finding.evidence, [](const Evidence& row) { return row.mark_length != 0; });
  add_folded(rows, "missing", missed_rows(finding.misses, most, has_contrast && !is_whole), most);
  rows.insert(rows.end(), finding.evidence.begin(), finding.evidence.end());

  if (!finding.breaks.empty()) {
    std::vector<std::string> named = finding.breaks;
    named.resize(std::min(named.size(), is_whole ? SIZE_MAX : 2 * k_rows_shown));
    const std::size_t left_out = finding.breaks.size() - named.size();
    rows.push_back({"breaks", join(named, ", ") + (left_out == 0 ? "" : fmt::format(" and {} more", left_out))});
  }
  if (is_whole) {
    add_folded(rows, "follows", missed_rows(finding.fallout, most, false), most);
    if (!finding.misses.empty() && !finding.misses.front().message.empty()) {
      rows.push_back({"ld.so says", finding.misses.front().message});
    }
  }
  return rows;
}

}  // namespace symdoctor::report
