// GitHub Actions' workflow commands, which become annotations.

#include <fmt/format.h>

#include <map>

#include "ci_parts.h"
#include "symdoctor/base/escape.h"
#include "symdoctor/base/text.h"
#include "symdoctor/base/utf8.h"
#include "symdoctor/report/text.h"

namespace symdoctor::report {
namespace {

// Both are the runner's: for each level in a step, and for a message.
constexpr int k_most_annotations = 10;
constexpr std::size_t k_longest_message = 4096;

std::string encoded(std::string_view escaped_text) {
  std::size_t end = std::min(escaped_text.size(), k_longest_message);
  while (end < escaped_text.size() && !first_character(escaped_text.substr(end))) {
    --end;  // Not within a character.
  }
  return replace_all(replace_all(escaped_text.substr(0, end), "%", "%25"), "\n", "%0A");
}

std::string property(std::string_view bytes) {
  return replace_all(replace_all(encoded(escaped(bytes)), ":", "%3A"), ",", "%2C");
}

std::string render_github(const Report& report, const Context& context) {
  std::string out;
  std::map<Severity, int> counts;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::note && !context.style.is_verbose()) {
      continue;
    }
    if (++counts[finding.severity] > k_most_annotations) {
      out += fmt::format("{}[{}]: {}\n", name_of(finding.severity), escaped(finding.rule), escaped(finding.title));
      continue;
    }
    out += fmt::format("::{} file={},line=1,title={}::{}\n",
                       finding.severity == Severity::note ? "notice" : name_of(finding.severity),
                       property(place_of(finding, report, context)), property(finding.rule),
                       encoded(escaped(finding.title) + "\n" + body_of(finding)));
  }
  return out + fmt::format("symdoctor: {}\n", report.findings.empty() ? "no findings" : tally(report.findings));
}

std::string render_github_error(std::string_view message, const Context& /*context*/) {
  return fmt::format("::error title=symdoctor could not check::{}\n", encoded(escaped(message)));
}

}  // namespace

const Format k_github = {.name = "github", .render = render_github, .render_error = render_github_error};

}  // namespace symdoctor::report
