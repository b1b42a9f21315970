#include "symdoctor/report/scan.h"

#include <fmt/format.h>

#include "json_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

std::string closing_line(const Scan& scan, const Style& style) {
  constexpr std::size_t k_most_named = 3;
  std::vector<std::string> places;
  for (const Scanned& one : scan.scanned) {
    const auto is_around = [&one](const Scanned& other) {
      return other.path != one.path && is_under(one.path, other.path);
    };
    if (first_where(scan.scanned, is_around) == nullptr) {
      const bool was_named = one.chosen_by.empty() || one.chosen_by == "--python";
      places.push_back(shown(style, one.path) + (was_named ? "" : " (" + escaped(one.chosen_by) + ")"));
    }
  }
  const std::string& root = scan.report.launch.root;
  const std::string where = (places.size() > k_most_named ? count_of(places.size(), "place") : join(places, ", ")) +
                            (root.empty() ? "" : " in " + escaped(root));
  const std::vector<Finding>& findings = scan.report.findings;
  return fmt::format("{} {} in {} of {}\n",
                     has_error(findings) ? paint(style, Ink::error, "broken:") : paint(style, Ink::command, "ok:"),
                     findings.empty() ? "no findings" : tally(findings), count_of(scan.file_count, "file"), where);
}

}  // namespace

std::string render_text(const Scan& scan, const Style& style) {
  Report without_verdicts = scan.report;
  without_verdicts.targets.clear();
  return render_text(without_verdicts, style) + (style.verbosity == Verbosity::quiet ? "" : closing_line(scan, style));
}

std::string render_json(const Scan& scan) {
  Json json = json_of(scan.report);
  json["file_count"] = scan.file_count;
  json["scanned"] = Json::array();
  for (const Scanned& one : scan.scanned) {
    json["scanned"].push_back(
        {{"kind", one.kind}, {"path", json_text(one.path)}, {"chosen_by", json_text_or_null(one.chosen_by)}});
  }
  return dump(json);
}

}  // namespace symdoctor::report
