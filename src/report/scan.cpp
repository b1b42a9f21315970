#include <fmt/format.h>

#include "json_parts.h"
#include "symdoctor/base/lists.h"
#include "symdoctor/base/path.h"
#include "symdoctor/base/text.h"

namespace symdoctor::report {
namespace {

std::string extent_of(const Scan& scan) {
  constexpr std::size_t k_most_named = 3;
  std::vector<std::string> places;
  for (const Scanned& one : scan.scanned) {
    const auto is_around = [&one](const Scanned& other) {
      return other.path != one.path && is_under(one.path, other.path);
    };
    if (!any_of(scan.scanned, is_around)) {
      const bool was_named = one.chosen_by.empty() || one.chosen_by == "--python";
      places.push_back(one.path + (was_named ? "" : " (" + one.chosen_by + ")"));
    }
  }
  const std::string& root = scan.report.launch.root;
  const std::string where = (places.size() > k_most_named ? count_of(places.size(), "place") : join(places, ", ")) +
                            (root.empty() ? "" : " in " + root);
  return fmt::format("{} of {}", count_of(scan.file_count, "file"), where);
}

}  // namespace

std::string render_text(const Scan& scan, const Style& style) {
  const Report& report = scan.report;
  if (style.verbosity == Verbosity::quiet) {
    return render_causes(report, style);
  }
  if (has_error(report.findings)) {
    return render_supposed(report, style) + paragraph(style, "", 0, 2, "checked " + extent_of(scan), Ink::faint) +
           "\n" + render_causes(report, style) + render_closing(report, style);
  }
  return render_supposed(report, style) + render_causes(report, style) +
         render_verdict(
             Verdict::loads,
             (report.had_errors ? "only errors that you have accepted are in " : "the native libraries resolve in ") +
                 extent_of(scan),
             style) +
         render_closing(report, style, {"no code was run"});
}

std::string render_json(const Scan& scan) {
  Json json = json_of(scan.report);
  json["file_count"] = scan.file_count;
  json["scanned"] = mapped(scan.scanned, [](const Scanned& one) -> Json {
    return {{"kind", one.kind}, {"path", one.path}, {"chosen_by", or_null(one.chosen_by)}};
  });
  return dump(std::move(json));
}

}  // namespace symdoctor::report
